#include "emulator/persistence/gathered_writes.hpp"

#include <iterator>

namespace batchite::emulator {

GatheredWrites::GatheredWrites(sqlite3_file* log) : sqlite3_io_methods(), log_(log) {
  if (log == nullptr || log->pMethods == nullptr) return;
  // Without this trait, SQLite writes padding after the sync.
  if ((log->pMethods->xDeviceCharacteristics(log) & SQLITE_IOCAP_POWERSAFE_OVERWRITE) == 0) return;
  // So that nothing throws through SQLite.
  bytes_.reserve(mostBytes);
  plain_ = log->pMethods;
  static_cast<sqlite3_io_methods&>(*this) = *plain_;
  xWrite = gather;
  xSync = afterFlush<&sqlite3_io_methods::xSync>;
  xRead = afterFlush<&sqlite3_io_methods::xRead>;
  xTruncate = afterFlush<&sqlite3_io_methods::xTruncate>;
  xFileSize = afterFlush<&sqlite3_io_methods::xFileSize>;
  log->pMethods = this;
}

GatheredWrites::~GatheredWrites() {
  if (plain_ != nullptr) log_->pMethods = plain_;
}

GatheredWrites& GatheredWrites::of(sqlite3_file* log) {
  return const_cast<GatheredWrites&>(static_cast<const GatheredWrites&>(*log->pMethods));
}

template <auto method, class... Arguments>
int GatheredWrites::afterFlush(sqlite3_file* log, Arguments... arguments) {
  GatheredWrites& self = of(log);
  const int flushed = self.flush();
  return flushed != SQLITE_OK ? flushed : (self.plain_->*method)(log, arguments...);
}

int GatheredWrites::gather(sqlite3_file* log, const void* bytes, int size, sqlite3_int64 offset) {
  GatheredWrites& self = of(log);
  if (offset != self.offset_ + std::ssize(self.bytes_) || self.bytes_.size() + size > mostBytes) {
    if (const int flushed = self.flush(); flushed != SQLITE_OK) return flushed;
    self.offset_ = offset;
  }
  self.bytes_.append(static_cast<const char*>(bytes), size);
  return SQLITE_OK;
}

int GatheredWrites::flush() {
  if (bytes_.empty()) return SQLITE_OK;
  const int result = plain_->xWrite(log_, bytes_.data(), static_cast<int>(bytes_.size()), offset_);
  bytes_.clear();
  return result;
}

}  // namespace batchite::emulator
