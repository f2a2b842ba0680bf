#include "emulator/persistence/database.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <initializer_list>
#include <optional>
#include <stdexcept>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <sqlite3.h>
#include <sys/stat.h>
#include <zlib.h>

#include "api/http/error_response.hpp"
#include "base/io/descriptor.hpp"
#include "emulator/persistence/gathered_writes.hpp"
#include "emulator/platform/system_calls.hpp"

namespace batchite::emulator {
namespace {

using api::rows::storedFormat;

constexpr int dataApplicationId = 0x42617444;      // "BatD"
constexpr int snapshotApplicationId = 0x42617453;  // "BatS"

/// The size at which SQLite starts its log anew.
constexpr std::uintmax_t logReserveBytes = 4U << 20U;

constexpr const char* storedSchema = R"(
CREATE TABLE records(
  account TEXT NOT NULL, kind TEXT NOT NULL,
  owner TEXT NOT NULL COLLATE NOCASE, id TEXT NOT NULL COLLATE NOCASE,
  body TEXT NOT NULL, checksum INTEGER NOT NULL,
  PRIMARY KEY(account, kind, owner, id)) WITHOUT ROWID;
CREATE TABLE files(
  account TEXT NOT NULL, disk TEXT NOT NULL, path TEXT NOT NULL, content BLOB NOT NULL,
  mode INTEGER NOT NULL, modified INTEGER NOT NULL, checksum INTEGER NOT NULL);
)";

/// Only snapshots have this table, and those made by earlier versions lack it.
constexpr const char* attributesSchema = R"(
CREATE TABLE attributes(
  account TEXT NOT NULL, disk TEXT NOT NULL, path TEXT NOT NULL, name TEXT NOT NULL,
  value BLOB NOT NULL, checksum INTEGER NOT NULL,
  PRIMARY KEY(account, disk, path, name)) WITHOUT ROWID;
)";

/// In the order of `Row::Action`. Each takes as many of a row's columns as it names.
constexpr std::array rowStatements{
    "INSERT OR REPLACE INTO records VALUES(?, ?, ?, ?, ?, ?)",
    "DELETE FROM records WHERE account = ? AND kind = ? AND owner = ? AND id = ?",
    "DELETE FROM records WHERE account = ? AND kind = ? AND owner = ?",
    "DELETE FROM records WHERE account = ?",
    "DELETE FROM records",
};

std::string statementFor(api::rows::Row::Action action, std::size_t rows) {
  std::string sql = rowStatements.at(static_cast<std::size_t>(action));
  for (std::size_t row = 1; row < rows; ++row) sql += ", (?, ?, ?, ?, ?, ?)";
  return sql;
}

/// SQLite notices a broken page, but not a changed byte within a value.
std::int64_t checksumOf(std::initializer_list<std::string_view> columns) {
  uLong sum = 0;
  for (const std::string_view column : columns) {
    if (column.empty()) continue;
    sum = crc32_z(sum, reinterpret_cast<const Bytef*>(column.data()), column.size());
  }
  return static_cast<std::int64_t>(sum);
}

std::uintmax_t sizeOrZero(const std::string& path) {
  std::error_code error;
  const std::uintmax_t size = std::filesystem::file_size(path, error);
  return error ? 0 : size;
}

/// SQLite's own handle, since the path may by now lead to another file.
sqlite3_file* openFileOf(sqlite3* connection, int which) {
  sqlite3_file* file = nullptr;
  sqlite3_file_control(connection, "main", which, static_cast<void*>(&file));
  return file;
}

sqlite3_file* openLogOf(sqlite3* connection) {
  return openFileOf(connection, SQLITE_FCNTL_JOURNAL_POINTER);
}

std::optional<std::int64_t> sizeOfOpen(sqlite3_file* file) {
  sqlite3_int64 size = 0;
  if (file == nullptr || file->pMethods == nullptr) return std::nullopt;
  return file->pMethods->xFileSize(file, &size) == SQLITE_OK ? std::optional(size) : std::nullopt;
}

}  // namespace

class Database::Statement {
 public:
  Statement(const Database& database, const char* sql) : database_(database) {
    check(sqlite3_prepare_v2(database.connection_.get(), sql, -1, &statement_, nullptr));
    parameters_ = sqlite3_bind_parameter_count(statement_);
  }
  ~Statement() { sqlite3_finalize(statement_); }
  Statement(const Statement&) = delete;
  Statement& operator=(const Statement&) = delete;

  /// Starts anew with the values that it has a place for, which must outlive its steps.
  Statement& with(const auto&... values) {
    sqlite3_reset(statement_);
    bound_ = 0;
    return andWith(values...);
  }

  Statement& andWith(const auto&... values) {
    ((++bound_ <= parameters_ ? bind(bound_, values) : void()), ...);
    return *this;
  }

  /// Whether there is a row to read.
  bool step() {
    const int result = sqlite3_step(statement_);
    if (result != SQLITE_ROW && result != SQLITE_DONE) database_.fail();
    return result == SQLITE_ROW;
  }

  [[nodiscard]] std::string_view text(int column) const {
    const auto* bytes = static_cast<const char*>(sqlite3_column_blob(statement_, column));
    return {bytes, static_cast<std::size_t>(sqlite3_column_bytes(statement_, column))};
  }
  [[nodiscard]] std::int64_t number(int column) const {
    return sqlite3_column_int64(statement_, column);
  }

 private:
  void bind(int place, std::string_view text) {
    check(sqlite3_bind_text64(statement_, place, text.empty() ? "" : text.data(), text.size(),
                              SQLITE_STATIC, SQLITE_UTF8));
  }
  void bind(int place, std::int64_t number) {
    check(sqlite3_bind_int64(statement_, place, number));
  }
  void check(int result) const {
    if (result != SQLITE_OK) database_.fail();
  }

  const Database& database_;
  sqlite3_stmt* statement_ = nullptr;
  int parameters_ = 0;
  int bound_ = 0;
};

void Database::Closer::operator()(sqlite3* connection) const {
  sqlite3_close(connection);
}

Database::Database(std::string path, Use use) : path_(std::move(path)) {
  const bool hasLog = sizeOrZero(path_ + "-wal") > 0;
  if (hasLog && sizeOrZero(path_) == 0) refuseAsDamaged("only its write-ahead log is left");
  // It holds keys and secrets, and SQLite gives its log the same permissions.
  const int flags = use == Use::readSnapshot ? O_RDONLY | O_NONBLOCK : O_RDWR | O_CREAT;
  if (!Descriptor(::open(path_.c_str(), flags | O_CLOEXEC, S_IRUSR | S_IWUSR))) {
    throwSystemError("open", path_);
  }
  if (!std::filesystem::is_regular_file(path_)) throw std::runtime_error(path_ + " is not a file");
  if (use == Use::readSnapshot && !isSnapshot(path_))
    throw std::runtime_error(path_ + " is not a snapshot");

  sqlite3* connection = nullptr;
  const int access = use == Use::readSnapshot ? SQLITE_OPEN_READONLY : SQLITE_OPEN_READWRITE;
  const int opened =
      sqlite3_open_v2(path_.c_str(), &connection, access | SQLITE_OPEN_NOMUTEX, nullptr);
  connection_.reset(connection);
  if (opened != SQLITE_OK) fail();
  sqlite3_db_config(connection, SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, hasLog ? 1 : 0, nullptr);
  // With no shared memory, a full disk cannot keep it from being read. `commit` relies on it too.
  if (use == Use::data) execute("PRAGMA locking_mode = EXCLUSIVE");
  checkOrCreate(use);
}

Database::~Database() {
  // If the file has been replaced or written to, closing must not copy our log into it.
  if (watches_ && !watches_->database.isAsLeft()) {
    sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 1, nullptr);
  }
}

bool Database::isSnapshot(const std::string& path) {
  // Its header says so even if it is damaged further on, or of a newer format.
  std::array<char, 72> header{};
  const Descriptor file(::open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  if (!file || ::read(file.get(), header.data(), header.size()) != std::ssize(header)) return false;
  const std::string_view text(header.data(), header.size());
  return text.starts_with("SQLite format 3") && text.ends_with("BatS");
}

void Database::checkOrCreate(Use use) {
  const int wanted = use == Use::data ? dataApplicationId : snapshotApplicationId;
  const std::int64_t id = numberFrom("PRAGMA application_id");
  const bool empty = id == 0 && numberFrom("SELECT count(*) FROM sqlite_master") == 0;
  if (empty && use != Use::readSnapshot) {
    execute(fmt::format(
        "PRAGMA journal_mode = {}; BEGIN; PRAGMA application_id = {}; PRAGMA user_version = {}; {} "
        "COMMIT",
        use == Use::data ? "WAL" : "OFF", wanted, storedFormat, storedSchema));
    if (use == Use::writeSnapshot) execute(attributesSchema);
  } else if (id != wanted) {
    throw std::runtime_error(fmt::format("{} is not a {}", path_,
                                         use == Use::data ? "database of batchite's" : "snapshot"));
  } else if (const std::int64_t format = numberFrom("PRAGMA user_version"); format > storedFormat) {
    throw std::runtime_error(
        fmt::format("{} is of a newer format, {}, and this batchite reads up to format {}", path_,
                    format, storedFormat));
  } else {
    checkContent();
    isOfOlderFormat_ = format < storedFormat;
  }
  // `GatheredWrites` relies on the sync that then ends each commit.
  execute("PRAGMA synchronous = FULL");
  // For a statement that puts several rows, SQLite keeps a copy of each page that it changes. By
  // default those copies go to a temporary file.
  execute("PRAGMA temp_store = MEMORY");
}

void Database::checkContent() {
  Statement structure(*this, "PRAGMA quick_check(1)");
  if (structure.step() && structure.text(0) != "ok") {
    const std::string_view report = structure.text(0);
    refuseAsDamaged(report.substr(report.rfind('\n') + 1));
  }
  Statement row(*this, "SELECT account, kind, owner, id, body, checksum FROM records");
  while (row.step()) {
    if (checksumOf({row.text(0), row.text(1), row.text(2), row.text(3), row.text(4)}) !=
        row.number(5)) {
      refuseAsDamaged(fmt::format("the {} '{}' fails its checksum", row.text(1), row.text(3)));
    }
  }
  Statement file(*this, "SELECT account, disk, path, content, checksum FROM files");
  while (file.step()) {
    if (checksumOf({file.text(0), file.text(1), file.text(2), file.text(3)}) != file.number(4)) {
      refuseAsDamaged(fmt::format("the file '{}' fails its checksum", file.text(2)));
    }
  }
  if (!hasAttributes()) return;
  Statement one(*this, "SELECT account, disk, path, name, value, checksum FROM attributes");
  while (one.step()) {
    if (checksumOf({one.text(0), one.text(1), one.text(2), one.text(3), one.text(4)}) !=
        one.number(5)) {
      refuseAsDamaged(fmt::format("an attribute of '{}' fails its checksum", one.text(2)));
    }
  }
}

bool Database::hasAttributes() {
  return numberFrom("SELECT count(*) FROM sqlite_master WHERE name = 'attributes'") != 0;
}

void Database::accept() {
  sqlite3_db_config(connection_.get(), SQLITE_DBCONFIG_NO_CKPT_ON_CLOSE, 0, nullptr);
  // Tasks write to the same disk. With room set aside for the log, one that fills the disk fails by
  // itself, and that can be committed. SQLite locks no part of this file, so it may be opened.
  const Descriptor log(::open((path_ + "-wal").c_str(), O_WRONLY | O_CLOEXEC));
  std::error_code unknown;
  const std::uintmax_t room = std::filesystem::space(path_, unknown).available / 4;
  reserveRoom(log, std::min(room, logReserveBytes));
  if (!watches_) watches_ = {FileWatch(path_), FileWatch(path_ + "-wal")};
  noteOwnWrites();
}

bool Database::isInPlace() const {
  return !watches_ || (watches_->database.isAsLeft() && watches_->log.isAsLeft());
}

void Database::noteOwnWrites() {
  if (!watches_) return;
  watches_->database.noteOwnWrites();
  watches_->log.noteOwnWrites();
}

void Database::forEach(std::string_view account, std::string_view kind, const Visit& visit) {
  Statement row(*this,
                "SELECT owner, id, body FROM records WHERE account = ? AND kind = ? "
                "ORDER BY owner, id");
  row.with(account, kind);
  while (row.step()) {
    const auto refuse = [&](std::string_view cause) {
      refuseAsDamaged(fmt::format("the {} '{}' cannot be read: {}", kind, row.text(1), cause));
    };
    try {
      visit(std::string(row.text(0)), std::string(row.text(1)), row.text(2));
    } catch (const BatchError& error) {
      refuse(api::describe(error));
    } catch (const std::exception& error) {
      refuse(error.what());
    }
  }
}

void Database::commit(const api::rows::Rows& rows) {
  stage(rows);
  try {
    // The rows are now in the current format, which an earlier batchite must refuse to open.
    if (isOfOlderFormat_) execute(fmt::format("PRAGMA user_version = {}", storedFormat));
    const GatheredWrites toLog(openLogOf(connection_.get()));
    // Some commits go on to copy the log into the database. In the exclusive locking mode, that
    // copies all of it and ends with a sync too. A partial copy would not, and would lose writes.
    const GatheredWrites toDatabase(openFileOf(connection_.get(), SQLITE_FCNTL_FILE_POINTER));
    execute("COMMIT");
    isOfOlderFormat_ = false;
    noteOwnWrites();
  } catch (const std::exception&) {
    rollBack();
    throw;
  }
}

void Database::stage(const api::rows::Rows& rows) {
  // Checked only before a transaction, because during one SQLite itself may write to the log.
  if (!isInTransaction() && !isInPlace()) {
    throw std::runtime_error(path_ + " or its log has been deleted, replaced or written to");
  }
  try {
    write(rows);
  } catch (const std::exception&) {
    rollBack();
    throw;
  }
}

void Database::takeBackStaged() {
  if (isInTransaction()) rollBack();
}

/// After some errors SQLite has already rolled back, so the result is ignored.
void Database::rollBack() {
  const bool diskIsFull = sqlite3_errcode(connection_.get()) == SQLITE_FULL;
  sqlite3_exec(connection_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
  // SQLite never shrinks its log by itself, so rows that did not fit would keep the disk full.
  if (diskIsFull && logBytesAtBegin_) {
    const auto needed = std::max<std::int64_t>(*logBytesAtBegin_, logReserveBytes);
    sqlite3_file* log = openLogOf(connection_.get());
    if (sizeOfOpen(log) > needed) log->pMethods->xTruncate(log, needed);
  }
  noteOwnWrites();
}

void Database::write(const api::rows::Rows& rows) {
  begin();
  const auto isPut = [](const api::rows::Row& row) {
    return row.action == api::rows::Row::Action::put;
  };
  for (std::span rest(rows); !rest.empty();) {
    const bool many =
        rest.size() >= rowsPutAtOnce && std::ranges::all_of(rest.first(rowsPutAtOnce), isPut);
    const std::size_t count = many ? rowsPutAtOnce : 1;
    writeAtOnce(rest.first(count));
    rest = rest.subspan(count);
  }
}

void Database::writeAtOnce(std::span<const api::rows::Row> rows) {
  std::unique_ptr<Statement>& statement = rowWriters_[{rows.front().action, rows.size()}];
  if (!statement) {
    statement =
        std::make_unique<Statement>(*this, statementFor(rows.front().action, rows.size()).c_str());
  }
  statement->with();
  for (const auto& [action, account, kind, owner, id, body] : rows) {
    statement->andWith(account, kind, owner, id, body,
                       checksumOf({account, kind, owner, id, body}));
  }
  statement->step();
}

void Database::addFile(std::string_view account, const api::SavedFile& file) {
  begin();
  Statement(*this, "INSERT INTO files VALUES(?, ?, ?, CAST(? AS BLOB), ?, ?, ?)")
      .with(account, file.disk, file.path, file.content, std::int64_t{file.mode},
            file.modified.time_since_epoch().count(),
            checksumOf({account, file.disk, file.path, file.content}))
      .step();
  for (const auto& [name, value] : file.attributes) {
    Statement(*this, "INSERT INTO attributes VALUES(?, ?, ?, ?, CAST(? AS BLOB), ?)")
        .with(account, file.disk, file.path, name, value,
              checksumOf({account, file.disk, file.path, name, value}))
        .step();
  }
}

bool Database::hasFiles(std::string_view account) {
  return Statement(*this, "SELECT 1 FROM files WHERE account = ?").with(account).step();
}

void Database::forEachFile(std::string_view account, const api::SavedFileSink& sink) {
  std::optional<Statement> attribute;
  if (hasAttributes()) {
    attribute.emplace(
        *this, "SELECT name, value FROM attributes WHERE account = ? AND disk = ? AND path = ?");
  }
  Statement row(*this,
                "SELECT disk, path, mode, modified, content FROM files WHERE account = ? "
                "ORDER BY rowid");
  row.with(account);
  while (row.step()) {
    api::SavedFile file{std::string(row.text(0)), std::string(row.text(1)),
                        static_cast<unsigned>(row.number(2)), Time(Duration(row.number(3))),
                        std::string(row.text(4))};
    if (attribute) attribute->with(account, file.disk, file.path);
    while (attribute && attribute->step())
      file.attributes.push_back({std::string(attribute->text(0)), std::string(attribute->text(1))});
    sink(std::move(file));
  }
}

bool Database::isInTransaction() const {
  return sqlite3_get_autocommit(connection_.get()) == 0;
}

void Database::begin() {
  if (isInTransaction()) return;
  logBytesAtBegin_ = sizeOfOpen(openLogOf(connection_.get()));
  execute("BEGIN");
}

void Database::execute(const std::string& sql) {
  if (sqlite3_exec(connection_.get(), sql.c_str(), nullptr, nullptr, nullptr) != SQLITE_OK) fail();
}

std::int64_t Database::numberFrom(const char* sql) {
  Statement query(*this, sql);
  query.step();
  return query.number(0);
}

void Database::fail() const {
  const int code = sqlite3_errcode(connection_.get());
  const char* message = sqlite3_errmsg(connection_.get());
  if (code == SQLITE_CORRUPT || code == SQLITE_NOTADB || code == SQLITE_ERROR) {
    refuseAsDamaged(message);
  }
  throw std::runtime_error(fmt::format("{}: {}", path_, message));
}

void Database::refuseAsDamaged(std::string_view cause) const {
  throw std::runtime_error(fmt::format("{} is damaged: {}", path_, cause));
}

}  // namespace batchite::emulator
