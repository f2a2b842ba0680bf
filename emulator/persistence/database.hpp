#pragma once

#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <utility>

#include "api/ports/node_files.hpp"
#include "api/rows/rows.hpp"
#include "emulator/persistence/file_watch.hpp"

struct sqlite3;

namespace batchite::emulator {

/// A data folder's database or a snapshot, as in docs/reference/data-format.md. For one thread
/// at a time. Every failure is a `std::runtime_error` that names the file.
class Database final : public api::rows::RowSource {
 public:
  enum class Use : std::uint8_t { data, readSnapshot, writeSnapshot };

  /// How many rows one `INSERT` takes. That is much faster than a statement for each row.
  static constexpr std::size_t rowsPutAtOnce = 20;

  /// Checks the whole file. One that is refused is left as it was.
  Database(std::string path, Use use);
  ~Database() override;

  static bool isSnapshot(const std::string& path);

  [[nodiscard]] const std::string& path() const { return path_; }
  /// Reserves disk space for commits. Until this call, closing it leaves the log of an earlier run
  /// as it is.
  void accept();
  /// False once its files have been deleted, replaced or written to by another since `accept`.
  /// Commits then fail, since the next start would not find them.
  [[nodiscard]] bool isInPlace() const;

  void forEach(std::string_view account, std::string_view kind, const Visit& visit) override;
  /// All or none. They are on the disk when it returns.
  void commit(const api::rows::Rows& rows);
  /// Writes rows that belong to the next `commit`. A failure of either takes them all back.
  void stage(const api::rows::Rows& rows);
  /// Does nothing if no rows are staged.
  void takeBackStaged();

  // For snapshots. A file that is added belongs to the next `commit`.
  void addFile(std::string_view account, const api::SavedFile& file);
  bool hasFiles(std::string_view account);
  void forEachFile(std::string_view account, const api::SavedFileSink& sink);

 private:
  class Statement;
  struct Closer {
    void operator()(sqlite3* connection) const;
  };

  struct Watches {
    FileWatch database;
    FileWatch log;
  };

  void noteOwnWrites();
  void checkOrCreate(Use use);
  void checkContent();
  bool hasAttributes();
  void write(const api::rows::Rows& rows);
  /// Runs one statement. `rows` is either a single row, or several that are all to be put.
  void writeAtOnce(std::span<const api::rows::Row> rows);
  [[nodiscard]] bool isInTransaction() const;
  void begin();
  void rollBack();
  void execute(const std::string& sql);
  std::int64_t numberFrom(const char* sql);
  [[noreturn]] void fail() const;
  [[noreturn]] void refuseAsDamaged(std::string_view cause) const;

  std::string path_;
  std::unique_ptr<sqlite3, Closer> connection_;
  /// Prepared statements, by their action and their number of rows.
  std::map<std::pair<api::rows::Row::Action, std::size_t>, std::unique_ptr<Statement>> rowWriters_;
  std::optional<Watches> watches_;
  std::optional<std::int64_t> logBytesAtBegin_;
  bool isOfOlderFormat_ = false;
};

}  // namespace batchite::emulator
