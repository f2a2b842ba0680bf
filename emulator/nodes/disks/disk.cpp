#include "emulator/nodes/disks/disk.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <string_view>
#include <utility>
#include <vector>

#include <dirent.h>
#include <fcntl.h>
#include <fmt/core.h>
#include <sys/stat.h>

#include "emulator/nodes/disks/layout.hpp"

namespace batchite::emulator {
namespace {

/// Linux's own limit on links in one path.
constexpr int maxLinks = 40;

}  // namespace

/// A walk in progress. Its functions return false if the path cannot go on.
class Disk::Walker {
 public:
  Walker(const Disk& disk, std::span<const std::string> path) : disk_(disk) {
    enterDisk({path.begin(), path.end()});
  }

  std::optional<DiskEntry> finish(Walk walk) {
    while (!ahead_.empty()) {
      std::string name = std::move(ahead_.back());
      ahead_.pop_back();
      const bool last = ahead_.empty();
      if (name == "..") {
        if (!climb()) return std::nullopt;
      } else if (crossesMount(name)) {
        continue;
      } else if (Descriptor child = last ? Descriptor() : openFolder(folders_.back(), name)) {
        if (folders_.size() == 1) top_ = name;
        folders_.push_back(std::move(child));
        if (folders_.size() > maxPathDepth) return std::nullopt;
      } else if (const auto target = last && walk != Walk::follow
                                         ? std::nullopt
                                         : readLink(folders_.back(), name)) {
        if (++links_ > maxLinks || !follow(*target)) return std::nullopt;
      } else if (last) {
        return entryFor(std::move(name));
      } else if (walk == Walk::makeParents && makeFolder(folders_.back(), name)) {
        ahead_.push_back(std::move(name));
      } else {
        return std::nullopt;
      }
    }
    return entryFor(".");
  }

 private:
  enum class Place : std::uint8_t { disk, mount, machine };

  DiskEntry entryFor(std::string name) {
    const bool isOwn = place_ == Place::disk && (folders_.size() > 1 ? top_ : name) != "fsmounts";
    return {std::move(folders_.back()), std::move(name), isOwn};
  }

  bool climb() {
    if (folders_.size() > 1) {
      folders_.pop_back();
      return true;
    }
    return place_ == Place::machine ||
           (place_ == Place::disk && enterMachine(fmt::format("{}/..", azureNodeRoot)));
  }

  /// Goes on inside the machine at a mount point, which from outside looks like an empty folder.
  bool crossesMount(const std::string& name) {
    return place_ == Place::disk && folders_.size() == 2 && top_ == "fsmounts" &&
           describeFile(folders_.back(), name) &&
           enterMachine(fmt::format("{}/fsmounts/{}", azureNodeRoot, name));
  }

  bool follow(const std::string& target) {
    if (target.starts_with('/') && place_ != Place::machine) {
      // Machines and containers know the root by Azure's name.
      for (const std::string_view root : {std::string_view(disk_.path_), azureNodeRoot}) {
        if (!liesIn(target, root)) continue;
        enterDisk(splitPath(std::string_view(target).substr(root.size())));
        return true;
      }
      return enterMachine(target) || enterMount(target);
    }
    if (target.starts_with('/')) folders_.resize(1);
    putAhead(splitPath(target));
    return true;
  }

  void enterDisk(const PathNames& path) {
    if (!enter(Place::disk, Descriptor(::fcntl(disk_.root_.get(), F_DUPFD_CLOEXEC, 0)), path))
      throwSystemError("open", disk_.path_);
  }

  bool enterMachine(const std::string& path) {
    const auto& machine = surroundings().machine;
    return machine && enter(Place::machine, machine->open("/", handleOnly), splitPath(path));
  }

  bool enterMount(const std::string& path) {
    return std::ranges::count(surroundings().mountedFolders, path) != 0 &&
           enter(Place::mount, FileView().open(path, handleOnly | O_DIRECTORY), {});
  }

  bool enter(Place place, Descriptor root, const PathNames& path) {
    if (!root) return false;
    place_ = place;
    folders_.clear();
    folders_.push_back(std::move(root));
    putAhead(path);
    return true;
  }

  void putAhead(const PathNames& path) { ahead_.insert(ahead_.end(), path.rbegin(), path.rend()); }

  [[nodiscard]] const Surroundings& surroundings() const {
    if (disk_.look_) disk_.surroundings_ = std::exchange(disk_.look_, nullptr)();
    return disk_.surroundings_;
  }

  const Disk& disk_;
  Place place_ = Place::disk;
  std::vector<Descriptor> folders_;  ///< From the root down, so that `..` never asks the kernel.
  std::string top_;                  ///< The name of `folders_[1]`.
  PathNames ahead_;                  ///< The names still to walk, with the next one last.
  int links_ = 0;
};

Disk::Disk(Descriptor root, std::string path, std::function<Surroundings()> look)
    : root_(std::move(root)), path_(std::move(path)), look_(std::move(look)) {}

std::optional<DiskEntry> Disk::find(std::span<const std::string> path, Walk walk) const {
  return Walker(*this, path).finish(walk);
}

Descriptor Disk::findFolder(std::span<const std::string> path) const {
  const auto entry = find(path, Walk::follow);
  return entry ? openFolder(entry->folder, entry->name) : Descriptor();
}

bool makeFolder(const Descriptor& parent, const std::string& name) {
  if (::mkdirat(parent.get(), name.c_str(), folderPermissions) != 0) {
    if (errno == EEXIST) return false;
    throwSystemError("make the folder", name);
  }
  // The umask belongs to the host program, so undo it afterwards.
  const auto made = describeFile(parent, name);
  if (made && (made->mode & ACCESSPERMS) != folderPermissions) {
    ::fchmodat(parent.get(), name.c_str(), folderPermissions, AT_SYMLINK_NOFOLLOW);
  }
  return true;
}

std::optional<std::string> readLink(const Descriptor& folder, const std::string& name) {
  std::array<char, PATH_MAX> target{};
  const ssize_t size = ::readlinkat(folder.get(), name.c_str(), target.data(), target.size());
  if (size < 0) return std::nullopt;
  return std::string(target.data(), static_cast<std::size_t>(size));
}

std::vector<std::string> readSortedNames(const Descriptor& folder) {
  Descriptor readable(::openat(folder.get(), ".", O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!readable && isMissing(errno)) return {};
  const auto closeFolder = [](DIR* entries) { ::closedir(entries); };
  const std::unique_ptr<DIR, decltype(closeFolder)> entries(
      readable ? ::fdopendir(readable.get()) : nullptr, closeFolder);
  if (!entries) throwSystemError("read", "the folder");
  readable.release();

  std::vector<std::string> names;
  while (const dirent* entry = ::readdir(entries.get())) {
    const std::string_view name = entry->d_name;
    if (name != "." && name != "..") names.emplace_back(name);
  }
  std::ranges::sort(names);
  return names;
}

bool isServed(const std::optional<api::FileInfo>& file) {
  return file && (file->isDirectory || S_ISREG(file->mode));
}

}  // namespace batchite::emulator
