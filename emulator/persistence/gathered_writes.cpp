#include "emulator/persistence/gathered_writes.hpp"

#include <iterator>

namespace batchite::emulator {

GatheredWrites::GatheredWrites(sqlite3_file* file) : sqlite3_io_methods(), file_(file) {
  if (file == nullptr || file->pMethods == nullptr) return;
  // Without this trait, SQLite writes padding after the sync.
  if ((file->pMethods->xDeviceCharacteristics(file) & SQLITE_IOCAP_POWERSAFE_OVERWRITE) == 0)
    return;
  // So that nothing throws through SQLite.
  bytes_.reserve(mostBytes);
  plain_ = file->pMethods;
  static_cast<sqlite3_io_methods&>(*this) = *plain_;
  xWrite = gather;
  xSync = afterFlush<&sqlite3_io_methods::xSync>;
  xRead = afterFlush<&sqlite3_io_methods::xRead>;
  xTruncate = afterFlush<&sqlite3_io_methods::xTruncate>;
  xFileSize = afterFlush<&sqlite3_io_methods::xFileSize>;
  file->pMethods = this;
}

GatheredWrites::~GatheredWrites() {
  if (plain_ != nullptr) file_->pMethods = plain_;
}

GatheredWrites& GatheredWrites::of(sqlite3_file* file) {
  return const_cast<GatheredWrites&>(static_cast<const GatheredWrites&>(*file->pMethods));
}

template <auto method, class... Arguments>
int GatheredWrites::afterFlush(sqlite3_file* file, Arguments... arguments) {
  GatheredWrites& self = of(file);
  const int flushed = self.flush();
  return flushed != SQLITE_OK ? flushed : (self.plain_->*method)(file, arguments...);
}

int GatheredWrites::gather(sqlite3_file* file, const void* bytes, int size, sqlite3_int64 offset) {
  GatheredWrites& self = of(file);
  if (offset != self.offset_ + std::ssize(self.bytes_) || self.bytes_.size() + size > mostBytes) {
    if (const int flushed = self.flush(); flushed != SQLITE_OK) return flushed;
    self.offset_ = offset;
  }
  self.bytes_.append(static_cast<const char*>(bytes), size);
  return SQLITE_OK;
}

int GatheredWrites::flush() {
  if (bytes_.empty()) return SQLITE_OK;
  const int result = plain_->xWrite(file_, bytes_.data(), static_cast<int>(bytes_.size()), offset_);
  bytes_.clear();
  return result;
}

}  // namespace batchite::emulator
