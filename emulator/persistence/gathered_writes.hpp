#pragma once

#include <cstddef>
#include <cstdint>
#include <string>

#include <sqlite3.h>

namespace batchite::emulator {

/// SQLite writes each page by itself, and to its log in two parts. While this exists, writes to a
/// file that follow each other go out as one. Keep it only for a `COMMIT` that ends with a sync,
/// since that sends the last of them and reports their failure.
class GatheredWrites : private sqlite3_io_methods {
 public:
  /// Does nothing if the file is not open.
  explicit GatheredWrites(sqlite3_file* file);
  GatheredWrites(const GatheredWrites&) = delete;
  GatheredWrites& operator=(const GatheredWrites&) = delete;
  ~GatheredWrites();

 private:
  /// SQLite's own writer takes less than 128 KiB at a time.
  static constexpr std::size_t mostBytes = 120UL * 1024;

  static GatheredWrites& of(sqlite3_file* file);
  template <auto method, class... Arguments>
  static int afterFlush(sqlite3_file* file, Arguments... arguments);
  static int gather(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset);
  int flush();

  sqlite3_file* file_;
  const sqlite3_io_methods* plain_ = nullptr;
  std::string bytes_;
  std::int64_t offset_ = 0;
};

}  // namespace batchite::emulator
