#include "emulator/nodes/disks/disk.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <sys/stat.h>

#include "emulator/nodes/disks/layout.hpp"

namespace batchite::emulator {
namespace {

/// Linux's own limit on links in one path.
constexpr int maxLinks = 40;

Time timeOf(const statx_timestamp& stamp) {
  // A task can date a file beyond what `Time` holds, so keep to the years 1 to 9999.
  const std::chrono::seconds seconds(
      std::clamp<std::int64_t>(stamp.tv_sec, -62'135'596'800, 253'402'300'799));
  return Time(seconds) + std::chrono::floor<Duration>(std::chrono::nanoseconds(stamp.tv_nsec));
}

/// A walk in progress.
struct DiskWalk {
  std::vector<Descriptor> folders;  ///< From the root down, so that `..` never asks the kernel.
  PathNames ahead;                  ///< The next name is last.
  int links = 0;

  /// Goes on at a link's target. Returns false if that is off the disk, or one link too many.
  bool follow(const std::string& target, const std::string& rootPath) {
    PathNames names = splitPath(target);
    if (target.starts_with('/')) {
      // An isolated task knows the root by another name.
      const PathNames root = splitPath(
          target.starts_with(rootPath) || !target.starts_with(azureNodeRoot) ? rootPath
                                                                             : azureNodeRoot);
      const auto [rootRest, rest] = std::ranges::mismatch(root, names);
      if (rootRest != root.end()) return false;
      names.erase(names.begin(), rest);
      folders.resize(1);
    }
    ahead.insert(ahead.end(), names.rbegin(), names.rend());
    return ++links <= maxLinks;
  }
};

}  // namespace

Disk::Disk(Descriptor root, std::string path) : root_(std::move(root)), path_(std::move(path)) {}

std::optional<DiskEntry> Disk::find(std::span<const std::string> path, Walk walk) const {
  DiskWalk state{.ahead = {path.rbegin(), path.rend()}};
  auto& folders = state.folders;
  folders.emplace_back(::fcntl(root_.get(), F_DUPFD_CLOEXEC, 0));
  if (!folders.back()) throwSystemError("open", path_);

  while (!state.ahead.empty()) {
    std::string name = std::move(state.ahead.back());
    state.ahead.pop_back();
    const bool last = state.ahead.empty();
    if (name == "..") {
      folders.pop_back();
      if (folders.empty()) return std::nullopt;
    } else if (Descriptor child = last ? Descriptor() : openFolder(folders.back(), name)) {
      folders.push_back(std::move(child));
      if (folders.size() > maxPathDepth) return std::nullopt;
    } else if (const auto target =
                   last && walk != Walk::follow ? std::nullopt : readLink(folders.back(), name)) {
      if (!state.follow(*target, path_)) return std::nullopt;
    } else if (last) {
      return DiskEntry{std::move(folders.back()), std::move(name)};
    } else if (walk == Walk::makeParents && makeFolder(folders.back(), name)) {
      state.ahead.push_back(std::move(name));
    } else {
      return std::nullopt;
    }
  }
  return DiskEntry{std::move(folders.back()), "."};
}

Descriptor openFolder(const Descriptor& parent, const std::string& name) {
  Descriptor folder(
      ::openat(parent.get(), name.c_str(), O_PATH | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
  if (!folder && !isMissing(errno)) throwSystemError("open", name);
  return folder;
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

std::optional<api::FileInfo> describeFile(const Descriptor& parent, const std::string& name) {
  struct statx status{};
  if (::statx(parent.get(), name.c_str(), AT_SYMLINK_NOFOLLOW | AT_EMPTY_PATH,
              STATX_BASIC_STATS | STATX_BTIME, &status) != 0) {
    if (isMissing(errno)) return std::nullopt;
    throwSystemError("examine", name);
  }
  const bool isDirectory = S_ISDIR(status.stx_mode);
  const Time modified = timeOf(status.stx_mtime);
  const bool hasBirth = (status.stx_mask & STATX_BTIME) != 0;
  return api::FileInfo{
      .isDirectory = isDirectory,
      .size = isDirectory ? 0 : status.stx_size,
      .created = hasBirth ? std::min(timeOf(status.stx_btime), modified) : modified,
      .modified = modified,
      .mode = status.stx_mode};
}

std::optional<std::string> readLink(const Descriptor& folder, const std::string& name) {
  std::array<char, PATH_MAX> target{};
  const ssize_t size = ::readlinkat(folder.get(), name.c_str(), target.data(), target.size());
  if (size < 0) return std::nullopt;
  return std::string(target.data(), static_cast<std::size_t>(size));
}

bool isMissing(int error) {
  return error == ENOENT || error == ENOTDIR || error == ELOOP || error == ENAMETOOLONG;
}

bool isServed(const std::optional<api::FileInfo>& file) {
  return file && (file->isDirectory || S_ISREG(file->mode));
}

}  // namespace batchite::emulator
