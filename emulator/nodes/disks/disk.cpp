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

bool isServed(const std::optional<api::FileInfo>& file) {
  return file && (file->isDirectory || S_ISREG(file->mode));
}

}  // namespace batchite::emulator
