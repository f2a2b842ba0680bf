#include "emulator/nodes/transfers/local_files.hpp"

#include <algorithm>
#include <filesystem>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <fcntl.h>
#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>

#include "emulator/blobs/transfer_error.hpp"

namespace batchite::emulator {
namespace {

/// Checks the real path, because the emulator has more rights than the task, and the task may have
/// made links.
void requireWritable(const Descriptor& folder, const std::vector<std::string>& writable,
                     const std::string& path) {
  const std::string real = std::filesystem::read_symlink(pathTo(folder));
  const auto holdsIt = [&](const std::string& allowed) {
    std::error_code missing;
    const std::string place = std::filesystem::canonical(allowed, missing);
    return !missing && (place == "/" || liesIn(real, place));
  };
  if (std::ranges::any_of(writable, holdsIt)) return;
  throw std::runtime_error(fmt::format(
      "A confined node cannot have a file at {}. Share its folder with `--writable`, or see "
      "`batchite doctor` for how to get machine nodes",
      path));
}

}  // namespace

Disk openConfined(const std::string& diskPath, const std::string& path,
                  const std::stop_token& stop) {
  // A task's links mean nothing on this machine, so the kernel must not follow them.
  Descriptor folder =
      Disk(openFolder(diskPath, /*followLink=*/false), diskPath).findFolder(splitPath(path));
  throwIfStopped(stop);
  if (!folder) throw std::runtime_error(fmt::format("The node's root has no folder {}", path));
  return {std::move(folder), diskPath + '/' + path};
}

void requireNodeFiles(const TransferContext& context, scheduler::TransferFault fault) {
  const Descriptor disk = FileView().open(context.diskPath, handleOnly);
  if (isSameFile(disk, context.files.open(context.rootPath, handleOnly))) return;
  throw TransferError(fault, "The node's files can no longer be reached", {}, /*isOurs=*/true);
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

DiskEntry placeAnywhere(const TransferContext& context, const std::string& path) {
  const PathNames names = confinedPath(path);
  if (names.empty()) throw std::runtime_error("The path names no file");
  auto existing = names.end() - 1;
  const auto openExisting = [&] {
    return context.files.open(fmt::format("/{}", fmt::join(names.begin(), existing, "/")),
                              handleOnly | O_DIRECTORY);
  };
  Descriptor folder = openExisting();
  for (; !folder && errno == ENOENT && existing != names.begin(); folder = openExisting())
    --existing;
  if (!folder) throwSystemError("open the folder of", path);
  throwIfStopped(context.stop);
  requireNodeFiles(context, TransferFault::folderNotCreated);
  if (context.writable) requireWritable(folder, *context.writable, path);
  if (::faccessat(folder.get(), ".", W_OK, 0) != 0 && (errno == EROFS || errno == EACCES)) {
    throw std::runtime_error(fmt::format(
        "Cannot write {}: {}. `--writable` shares a folder of yours, and `batchite doctor` says "
        "whether nodes can change their system",
        path, std::generic_category().message(errno)));
  }
  for (; existing != names.end() - 1; ++existing) {
    makeFolder(folder, *existing);
    folder = openFolder(folder, *existing);
    if (!folder) throwSystemError("make the folder of", path);
  }
  return {std::move(folder), names.back()};
}

Descriptor createFile(const DiskEntry& entry, unsigned mode) {
  const char* name = entry.name.c_str();
  Descriptor file;
  // Another run may be fetching a file to the same place.
  for (bool again = true; again;) {
    const bool isFree = ::unlinkat(entry.folder.get(), name, 0) == 0 || errno == ENOENT;
    file = Descriptor(
        ::openat(entry.folder.get(), name, O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR));
    again = !file && isFree && errno == EEXIST;
  }
  if (!file || ::fchmod(file.get(), mode & ACCESSPERMS) != 0) throwSystemError("create", name);
  return file;
}

void appendToFile(const Descriptor& file, std::string_view name, std::string_view bytes) {
  if (!writeAll(file, bytes)) throwSystemError("write", name);
}

}  // namespace batchite::emulator
