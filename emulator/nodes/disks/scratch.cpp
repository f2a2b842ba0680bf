#include "emulator/nodes/disks/scratch.hpp"

#include <cstdio>
#include <filesystem>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>

#include "emulator/nodes/disks/layout.hpp"
#include "emulator/nodes/machines/machine_folder.hpp"
#include "emulator/supervisor/remove_tree.hpp"

namespace batchite::emulator {

const std::string& Scratch::path() {
  if (keptPath_.empty()) return (temporary_ ? *temporary_ : temporary_.emplace()).path();
  if (!root_) {
    std::filesystem::create_directories(keptPath_);
    std::error_code unsupported;  // Some file systems have no modes.
    std::filesystem::permissions(keptPath_, std::filesystem::perms::owner_all, unsupported);
  }
  return keptPath_;
}

const Descriptor& Scratch::root() {
  if (!root_) root_ = openFolder(path(), /*followLink=*/true);
  return root_;
}

Disk Scratch::disk(const std::string& name) {
  Descriptor folder = openFolder(root(), name);
  if (!folder) {
    const bool made = makeFolder(root_, name);
    if (made) folder = openFolder(root_, name);
    if (!folder) throwSystemError("make the folder", name);
    for (const char* standard : standardFolders) makeFolder(folder, standard);
  }
  return {std::move(folder), path() + '/' + name};
}

bool Scratch::hasDisk(const std::string& name) {
  return (root_ || !keptPath_.empty()) && describeFile(root(), name);
}

void Scratch::discardDisk(const std::string& name) {
  discard(root(), name);
  discard(root(), name + std::string(MachineFolder::suffix));
}

void Scratch::discard(const Descriptor& folder, const std::string& name) {
  std::string aside = ".discarded-" + std::to_string(++discarded_);
  const auto moveAside = [&] {
    return ::renameat(folder.get(), name.c_str(), root().get(), aside.c_str()) == 0;
  };
  bool moved = moveAside();
  if (!moved && errno == EACCES) {
    // To move a folder is to write to it and to its parent.
    ::fchmodat(folder.get(), ".", folderPermissions, 0);
    ::fchmodat(folder.get(), name.c_str(), folderPermissions, AT_SYMLINK_NOFOLLOW);
    moved = moveAside();
  }
  if (!moved && isMissing(errno)) return;
  if (!moved) throwSystemError("remove", name);
  deletions_.post([root = root_.get(), aside = std::move(aside)] {
    supervisor::removeTree(root, aside.c_str());
  });
}

}  // namespace batchite::emulator
