#include "emulator/nodes/disks/disk_files.hpp"

#include <algorithm>
#include <limits>
#include <stdexcept>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>

#include "emulator/nodes/disks/disk_copy.hpp"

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

std::optional<api::OpenFile> DiskFiles::open(const scheduler::Location& file, std::uint64_t offset,
                                             Node node) {
  const auto path = parsePath(file.path);
  const auto entry = path ? served(file.disk, node).find(*path, Disk::Walk::follow) : std::nullopt;
  if (!entry) return std::nullopt;
  // Look first: even opening a pipe would wake its writer.
  auto info = describeFile(entry->folder, entry->name);
  if (!info || !isServed(info)) return std::nullopt;
  if (info->isDirectory) return api::OpenFile{*info};

  Descriptor content(::openat(entry->folder.get(), entry->name.c_str(),
                              O_RDONLY | O_NOFOLLOW | O_NONBLOCK | O_NOCTTY | O_CLOEXEC));
  if (!content && isMissing(errno)) return std::nullopt;
  if (!content) throwSystemError("open", file.path);
  // Check the opened file too, since a task may have replaced it in between.
  info = describeFile(content, "");
  if (!info || !S_ISREG(info->mode)) return std::nullopt;
  return api::OpenFile{*info, std::make_shared<DiskStream>(std::move(content), offset)};
}

std::vector<api::FileInfo> DiskFiles::list(const scheduler::Location& directory,
                                           const api::FileListing& listing, Node node) {
  return lister_.list(served(directory.disk, node), directory.path, listing);
}

api::Removal DiskFiles::remove(const scheduler::Location& file, bool recursive, Node node) {
  const auto path = parsePath(file.path);
  const Disk disk = served(file.disk, node);
  const auto target = path ? disk.find(*path, Disk::Walk::follow) : std::nullopt;
  if (!path || !target || !isServed(describeFile(target->folder, target->name))) {
    return api::Removal::notFound;
  }
  const auto entry = disk.find(*path, Disk::Walk::keepLast);
  return entry && !entry->isOwn ? api::Removal::refused : removeAt(file.disk, *path, recursive);
}

void DiskFiles::save(const std::string& disk, const api::SavedFileSink& sink) {
  saveDisk(scratch_, disk, sink);
}

void DiskFiles::restore(const std::function<void(const api::SavedFileSink&)>& source) {
  DiskRestorer restorer(scratch_);
  source([&](api::SavedFile file) { restorer.add(std::move(file)); });
  restorer.finish();
}

Disk DiskFiles::served(const std::string& disk, Node node) {
  if (node == nullptr || !lookAround_) return scratch_.diskAsItIs(disk);
  return scratch_.diskAsItIs(disk, [this, disk, node] {
    try {
      return lookAround_(*node, scratch_.path() + '/' + disk);
    } catch (const std::runtime_error&) {
      // A machine that cannot boot fails its tasks, which say why. Its disk is still served.
      return Surroundings();
    }
  });
}

std::string DiskFiles::prepare(const scheduler::Location& directory,
                               scheduler::OperatingSystem os) {
  fill(makeTaskDirectory(directory), taskEntries(os, nullptr), std::nullopt);
  return scratch_.path() + '/' + directory.disk;
}

void DiskFiles::leave(const scheduler::LeaveFiles& task) {
  fill(makeTaskDirectory(task.directory), taskEntries(task.os, task.output.get()), task.time);
}

void DiskFiles::leave(const scheduler::LeaveLog& log) {
  if (const auto path = parsePath(log.file.path))
    fill(scratch_.disk(log.file.disk), {{*path, log.text}}, log.time);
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
    errno = ELOOP;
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
  const auto entry = scratch_.diskAsItIs(diskName).find(path, Disk::Walk::keepLast);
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
