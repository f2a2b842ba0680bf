#include "emulator/nodes/transfers/local_files.hpp"

#include <stdexcept>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>

#include "emulator/blobs/transfer_error.hpp"

namespace batchite::emulator {

Disk openConfined(const std::string& path, const std::stop_token& stop) {
  Descriptor folder = openFolder(path, /*followLink=*/false);
  throwIfStopped(stop);
  return {std::move(folder), path};
}

PathNames confinedPath(const std::string& path) {
  if (auto names = parsePath(path)) return std::move(*names);
  throw std::runtime_error(
      fmt::format("The path {} would leave its folder, holds a NUL, or is over {} levels deep",
                  path.substr(0, path.find('\0')), maxPathDepth));
}

DiskEntry placeEntry(const Disk& folder, const PathNames& path) {
  if (auto entry = folder.find(path, Disk::Walk::makeParents)) return std::move(*entry);
  throw std::runtime_error(fmt::format(
      "The way to {} passes through a file, or a link out of its folder", fmt::join(path, "/")));
}

Descriptor createFile(const DiskEntry& entry, unsigned mode) {
  const char* name = entry.name.c_str();
  ::unlinkat(entry.folder.get(), name, 0);
  Descriptor file(
      ::openat(entry.folder.get(), name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR));
  if (!file || ::fchmod(file.get(), mode & ACCESSPERMS) != 0) throwSystemError("create", name);
  return file;
}

void appendToFile(const Descriptor& file, std::string_view name, std::string_view bytes) {
  if (!writeAll(file, bytes)) throwSystemError("write", name);
}

}  // namespace batchite::emulator
