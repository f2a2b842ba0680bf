#include "emulator/nodes/disks/disk_copy.hpp"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <stdexcept>
#include <string_view>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>
#include <sys/xattr.h>

#include "emulator/nodes/disks/layout.hpp"
#include "emulator/nodes/machines/machine_folder.hpp"

namespace batchite::emulator {
namespace {

constexpr std::int64_t maxSavedFileBytes = 256 << 20;
/// Each level holds a descriptor.
constexpr std::size_t maxSavedDepth = 256;
constexpr std::string_view ownerAttribute = "owner";
/// Overlays mark folders with these. The other kinds belong to this machine.
constexpr std::string_view keptAttributes = "user.";

std::string placeOf(const api::SavedFile& file) {
  return fmt::format("{} on {}", file.path, file.disk);
}

/// Makes one of our files or folders readable while this object lives, if a task has removed that
/// permission.
class ReadingRight {
 public:
  ReadingRight(const Descriptor& file, unsigned mode)
      : path_(pathTo(file)), mode_(mode & ALLPERMS) {
    const unsigned needed = S_ISDIR(mode) ? S_IRUSR | S_IXUSR : S_IRUSR;
    isLent_ = (mode & needed) != needed && ::chmod(path_.c_str(), mode_ | needed) == 0;
  }
  ReadingRight(const ReadingRight&) = delete;
  ReadingRight& operator=(const ReadingRight&) = delete;
  ~ReadingRight() {
    if (isLent_) ::chmod(path_.c_str(), mode_);
  }

 private:
  std::string path_;
  unsigned mode_;
  bool isLent_ = false;
};

/// For system calls that return the size needed when given no buffer. Empty on failure.
std::string readSized(auto read) {
  std::string bytes(std::max<ssize_t>(read(nullptr, 0), 0), '\0');
  if (!bytes.empty()) bytes.resize(std::max<ssize_t>(read(bytes.data(), bytes.size()), 0));
  return bytes;
}

void readAttributes(const Descriptor& file, NameValues& attributes) {
  const std::string names =
      readSized([&](char* room, std::size_t size) { return ::flistxattr(file.get(), room, size); });
  for (std::string_view rest = names; !rest.empty();) {
    const std::string name(takePart(rest, std::string_view("\0", 1)));
    if (!name.starts_with(keptAttributes)) continue;
    attributes.push_back({name, readSized([&](char* room, std::size_t size) {
                            return ::fgetxattr(file.get(), name.c_str(), room, size);
                          })});
  }
}

/// A task may be writing to it, so it is taken as far as it goes now.
void readContent(const Descriptor& file, std::int64_t size, api::SavedFile& saved) {
  if (size > maxSavedFileBytes) {
    throw std::runtime_error(placeOf(saved) +
                             " is larger than the 256 MiB that a snapshot takes of one file");
  }
  saved.content.resize(size);
  std::size_t done = 0;
  while (const ssize_t count =
             ::read(file.get(), saved.content.data() + done, saved.content.size() - done)) {
    if (count < 0) throwSystemError("read", placeOf(saved));
    done += count;
  }
  saved.content.resize(done);
}

struct TreeSaver {
  std::string name;
  std::string rootPath;
  const api::SavedFileSink& sink;

  void save(const Descriptor& entry, const std::string& path, std::size_t depth) const {
    struct stat status{};
    if (::fstat(entry.get(), &status) != 0) throwSystemError("examine", path);
    api::SavedFile saved{name, path, status.st_mode, describeFile(entry, "").value().modified};
    if (status.st_uid != ::geteuid() || status.st_gid != ::getegid()) {
      saved.attributes.push_back(
          {std::string(ownerAttribute), fmt::format("{}:{}", status.st_uid, status.st_gid)});
    }
    if (!S_ISREG(saved.mode) && !S_ISDIR(saved.mode)) {
      // The character device 0:0 is how an overlay marks a name as deleted.
      if (S_ISBLK(saved.mode) || (S_ISCHR(saved.mode) && status.st_rdev != 0)) {
        throw std::runtime_error(placeOf(saved) + " is a device, which a snapshot cannot hold");
      }
      if (S_ISLNK(saved.mode)) {
        // The links that stand for mounts are made anew for each run.
        if (liesIn(path, "fsmounts")) return;
        saved.content = movableTarget(path, readLink(entry, "").value());
      }
      sink(std::move(saved));
      return;
    }

    const ReadingRight right(entry, saved.mode);
    const Descriptor opened = FileView().open(pathTo(entry), O_RDONLY);
    if (!opened) throwSystemError("read", placeOf(saved));
    readAttributes(opened, saved.attributes);
    if (S_ISREG(saved.mode)) readContent(opened, status.st_size, saved);
    if (depth > maxSavedDepth)
      throw std::runtime_error(placeOf(saved) + " lies deeper than a snapshot's 256 folders");
    if (depth > 0 || saved.mode != (S_IFDIR | folderPermissions)) sink(std::move(saved));
    if (S_ISDIR(status.st_mode)) saveContent(entry, path.empty() ? "" : path + '/', depth + 1);
  }

  void saveContent(const Descriptor& folder, const std::string& prefix, std::size_t depth) const {
    for (const std::string& child : readSortedNames(folder)) {
      if (prefix.empty() && child == "volatile" && name != diskOwning(name)) continue;
      const Descriptor entry(
          ::openat(folder.get(), child.c_str(), handleOnly | O_NOFOLLOW | O_CLOEXEC));
      if (!entry && !isMissing(errno)) throwSystemError("open", prefix + child);
      if (entry) save(entry, prefix + child, depth);
    }
  }

  /// Makes a link into the node's root relative, because a confined or host node's root gets a new
  /// path after a restore.
  [[nodiscard]] std::string movableTarget(const std::string& link,
                                          const std::string& target) const {
    if (!liesIn(target, rootPath)) return target;
    return std::filesystem::path(target).lexically_relative(
        (std::filesystem::path(rootPath) / link).parent_path());
  }
};

/// Only root can give files away, so for anyone else they stay the user's.
void restoreOwner(const Descriptor& file, std::string_view owner) {
  const auto user = parseNumber<uid_t>(takePart(owner, ":"));
  const auto group = parseNumber<gid_t>(owner);
  if (!user || !group || setOwner(file, *user, *group)) return;
  if (errno != EPERM && errno != EINVAL) throwSystemError("set the owner of", "a node's file");
}

/// The mode comes after the owner, whose change would clear its set-id bits.
void restoreProperties(const Descriptor& file, const api::SavedFile& saved) {
  const std::string path = pathTo(file);
  const auto check = [&](int result) {
    if (result != 0 && errno != ENOTSUP) throwSystemError("restore", placeOf(saved));
  };
  for (const auto& [name, value] : saved.attributes) {
    if (name == ownerAttribute) restoreOwner(file, value);
    if (name.starts_with(keptAttributes))
      check(::setxattr(path.c_str(), name.c_str(), value.data(), value.size(), 0));
  }
  if (!S_ISLNK(saved.mode)) check(::chmod(path.c_str(), saved.mode & ALLPERMS));
  setModified(file, saved.modified);
}

/// Creates the entry so that its owner can write it, whatever the umask. Empty on failure.
Descriptor makeEntry(const Descriptor& folder, const std::string& name,
                     const api::SavedFile& saved) {
  const int parent = folder.get();
  if (S_ISREG(saved.mode)) {
    Descriptor file(
        ::openat(parent, name.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR));
    if (file) ::fchmod(file.get(), S_IRUSR | S_IWUSR);
    return file && writeAll(file, saved.content) ? std::move(file) : Descriptor();
  }
  const bool made = S_ISDIR(saved.mode) ? makeFolder(folder, name)
                    : S_ISLNK(saved.mode)
                        ? ::symlinkat(saved.content.c_str(), parent, name.c_str()) == 0
                        : ::mknodat(parent, name.c_str(), saved.mode & S_IFMT, 0) == 0;
  return Descriptor(made ? ::openat(parent, name.c_str(), handleOnly | O_NOFOLLOW | O_CLOEXEC)
                         : -1);
}

}  // namespace

std::string diskOwning(std::string folder) {
  if (folder.ends_with(MachineFolder::suffix))
    folder.resize(folder.size() - MachineFolder::suffix.size());
  return folder;
}

void saveDisk(Scratch& scratch, const std::string& disk, const api::SavedFileSink& sink) {
  for (const std::string& name : {disk, disk + std::string(MachineFolder::suffix)}) {
    if (scratch.hasDisk(name))
      TreeSaver{name, scratch.path() + '/' + name, sink}.save(scratch.folder(name), "", 0);
  }
}

void DiskRestorer::add(api::SavedFile file) {
  if (folders_.empty() || folders_.front().saved.disk != file.disk) {
    finish();
    if (file.disk.starts_with('.') || file.disk.find('/') != std::string::npos) {
      throw std::runtime_error("The snapshot has no folder for " + placeOf(file));
    }
    folders_.push_back({scratch_.folder(file.disk), {.disk = file.disk}});
    if (file.path.empty()) {
      folders_.front().saved = std::move(file);
      return;
    }
  }
  // Each entry is new, and made in a folder that was made here. So none can lead elsewhere.
  const std::filesystem::path path = file.path;
  const auto parent = std::ranges::find_if(folders_, [&](const OpenFolder& folder) {
    return folder.saved.path == path.parent_path().native();
  });
  if (parent == folders_.end())
    throw std::runtime_error("The snapshot has no folder for " + placeOf(file));
  leaveFolders(parent - folders_.begin() + 1);
  Descriptor entry = makeEntry(folders_.back().descriptor, path.filename(), file);
  if (!entry) throwSystemError("restore", placeOf(file));
  if (S_ISDIR(file.mode)) {
    folders_.push_back({std::move(entry), std::move(file)});
  } else {
    restoreProperties(entry, file);
  }
}

void DiskRestorer::leaveFolders(std::size_t keep) {
  for (; folders_.size() > keep; folders_.pop_back()) {
    // A snapshot lists a root only if its mode was changed; otherwise `mode` is 0.
    const auto& [descriptor, saved] = folders_.back();
    if (saved.mode != 0) restoreProperties(descriptor, saved);
  }
}

}  // namespace batchite::emulator
