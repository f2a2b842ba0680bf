#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include <sqlite3.h>

namespace batchite::emulator {

/// SQLite writes each page of a commit to its log with two system calls. While this exists, writes
/// that follow each other go out as one. Keep it only for a `COMMIT` that ends with a sync, since
/// that sends the last of them and reports their failure.
class GatheredWrites : private sqlite3_io_methods {
 public:
  /// Does nothing if the log is not open.
  explicit GatheredWrites(sqlite3_file* log);
  GatheredWrites(const GatheredWrites&) = delete;
  GatheredWrites& operator=(const GatheredWrites&) = delete;
  ~GatheredWrites();

 private:
  /// SQLite's own writer takes less than 128 KiB at a time.
  static constexpr std::size_t mostBytes = 120UL * 1024;

  static GatheredWrites& of(sqlite3_file* log);
  template <auto method, class... Arguments>
  static int afterFlush(sqlite3_file* log, Arguments... arguments);
  static int gather(sqlite3_file* log, const void* bytes, int size, sqlite3_int64 offset);
  int flush();

  sqlite3_file* log_;
  const sqlite3_io_methods* plain_ = nullptr;
  std::string bytes_;
  std::int64_t offset_ = 0;
};

}  // namespace batchite::emulator
