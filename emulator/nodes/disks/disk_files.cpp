#include "emulator/nodes/disks/disk_files.hpp"

#include <algorithm>
#include <array>
#include <limits>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>

namespace batchite::emulator {
namespace {

class DiskStream final : public api::BodyStream {
 public:
  DiskStream(Descriptor file, std::uint64_t offset)
      : file_(std::move(file)),
        offset_(static_cast<off_t>(
            std::min<std::uint64_t>(offset, std::numeric_limits<off_t>::max()))) {}

  std::size_t read(std::span<char> buffer) override {
    const ssize_t count = ::pread(file_.get(), buffer.data(), buffer.size(), offset_);
    if (count <= 0) return 0;
    offset_ += count;
    return static_cast<std::size_t>(count);
  }

 private:
  Descriptor file_;
  off_t offset_;
};

void setModified(const Descriptor& file, Time time) {
  const auto seconds = std::chrono::floor<std::chrono::seconds>(time);
  const timespec stamp{.tv_sec = seconds.time_since_epoch().count(),
                       .tv_nsec = std::chrono::nanoseconds(time - seconds).count()};
  ::futimens(file.get(), std::array{stamp, stamp}.data());
}

void writeFile(const DiskEntry& entry, std::string_view content, std::optional<Time> time) {
  const Descriptor file(::openat(entry.folder.get(), entry.name.c_str(),
                                 O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_NONBLOCK | O_CLOEXEC,
                                 filePermissions));
  if (!file && errno == EISDIR) return;
  if (!file || ::fchmod(file.get(), filePermissions) != 0 || !writeAll(file, content)) {
    throwSystemError("write", entry.name);
  }
  if (time) setModified(file, *time);
}

/// Of two entries that cannot both exist, such as the files `a` and `a/b`, the first stays.
void fill(const Disk& taskDirectory, const std::vector<TaskEntry>& entries,
          std::optional<Time> time) {
  for (const auto& [path, content] : entries) {
    const auto entry = taskDirectory.find(path, Disk::Walk::makeParents);
    if (entry && content) writeFile(*entry, *content, time);
    if (entry && !content) makeFolder(entry->folder, entry->name);
  }
}

}  // namespace

std::optional<api::OpenFile> DiskFiles::open(const scheduler::Location& file,
                                             std::uint64_t offset) {
  const auto path = parsePath(file.path);
  const auto entry = path ? scratch_.disk(file.disk).find(*path, Disk::Walk::follow) : std::nullopt;
  if (!entry) return std::nullopt;
  // Look first: even opening a pipe would wake its writer.
  auto info = describeFile(entry->folder, entry->name);
  if (!info || !isServed(info)) return std::nullopt;
  if (info->isDirectory) return api::OpenFile{*info};

  Descriptor content(::openat(entry->folder.get(), entry->name.c_str(),
                              O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!content && isMissing(errno)) return std::nullopt;
  if (!content) throwSystemError("open", file.path);
  // And again, since a task may have put something else there.
  info = describeFile(content, "");
  if (!info || !S_ISREG(info->mode)) return std::nullopt;
  return api::OpenFile{*info, std::make_shared<DiskStream>(std::move(content), offset)};
}

std::vector<api::FileInfo> DiskFiles::list(const scheduler::Location& directory,
                                           const api::FileListing& listing) {
  return lister_.list(scratch_.disk(directory.disk), directory.path, listing);
}

api::Removal DiskFiles::remove(const scheduler::Location& file, bool recursive) {
  const auto path = parsePath(file.path);
  const auto target =
      path ? scratch_.disk(file.disk).find(*path, Disk::Walk::follow) : std::nullopt;
  if (!path || !target || !isServed(describeFile(target->folder, target->name))) {
    return api::Removal::notFound;
  }
  return removeAt(file.disk, *path, recursive);
}

void DiskFiles::put(const std::string& disk, const api::FileInfo& info, std::string content) {
  const auto path = parsePath(info.name);
  const auto entry = path ? scratch_.disk(disk).find(*path, Disk::Walk::makeParents) : std::nullopt;
  if (!entry) return;
  if (info.isDirectory) {
    makeFolder(entry->folder, entry->name);
    return;
  }
  if (S_ISLNK(info.mode)) {
    if (::symlinkat(content.c_str(), entry->folder.get(), entry->name.c_str()) == 0 ||
        errno == EEXIST)
      return;
    throwSystemError("make the link", info.name);
  }
  writeFile(*entry, content, info.modified);
  ::fchmodat(entry->folder.get(), entry->name.c_str(), info.mode & ACCESSPERMS, 0);
}

std::string DiskFiles::prepare(const scheduler::Location& directory,
                               scheduler::OperatingSystem os) {
  fill(makeTaskDirectory(directory), taskEntries(os, nullptr), std::nullopt);
  return scratch_.path() + '/' + directory.disk;
}

void DiskFiles::leave(const scheduler::LeaveFiles& task) {
  fill(makeTaskDirectory(task.directory), taskEntries(task.os, task.output.get()), task.time);
}

void DiskFiles::discard(const scheduler::Location& directory) {
  auto path = parsePath(directory.path);
  if (!path || !scratch_.hasDisk(directory.disk)) return;
  removeAndPrune(std::move(*path), [&](const PathNames& names, bool recursive) {
    return removeAt(directory.disk, names, recursive);
  });
}

Disk DiskFiles::makeTaskDirectory(const scheduler::Location& directory) {
  const Disk disk = scratch_.disk(directory.disk);
  const auto path = parsePath(directory.path);
  const auto entry =
      path && !path->empty() ? disk.find(*path, Disk::Walk::makeParents) : std::nullopt;
  if (entry && !makeFolder(entry->folder, entry->name)) {
    scratch_.discard(entry->folder, entry->name);
    makeFolder(entry->folder, entry->name);
  }
  Descriptor folder = entry ? openFolder(entry->folder, entry->name) : Descriptor();
  if (!folder) {
    errno = ENOTDIR;
    throwSystemError("make the folder", directory.path);
  }
  return {std::move(folder), disk.path() + '/' + directory.path};
}

/// A link is removed, not its target.
api::Removal DiskFiles::removeAt(const std::string& diskName, const PathNames& path,
                                 bool recursive) {
  if (path.empty()) {
    if (!recursive) return api::Removal::notEmpty;
    scratch_.discardDisk(diskName);
    return api::Removal::removed;
  }
  const auto entry = scratch_.disk(diskName).find(path, Disk::Walk::keepLast);
  const auto info = entry ? describeFile(entry->folder, entry->name) : std::nullopt;
  if (!entry || !info) return api::Removal::notFound;
  if (recursive || !info->isDirectory) {
    scratch_.discard(entry->folder, entry->name);
  } else if (::unlinkat(entry->folder.get(), entry->name.c_str(), AT_REMOVEDIR) != 0) {
    if (errno == ENOTEMPTY) return api::Removal::notEmpty;
    if (isMissing(errno)) return api::Removal::notFound;
    throwSystemError("remove", entry->name);
  }
  return api::Removal::removed;
}

}  // namespace batchite::emulator
