#include "emulator/nodes/disks/scratch.hpp"

#include <algorithm>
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
  if (!keptPath_.empty()) return keptPath_;
  if (!temporary_) temporary_ = std::make_shared<TemporaryFolder>();
  return temporary_->path();
}

const Descriptor& Scratch::root() {
  if (root_ && isSameFile(root_, FileView().open(path(), handleOnly))) return root_;
  if (keptPath_.empty()) {
    path();
    temporary_->makeIfGone();
  } else {
    // Never recreate the data folder above these two: a start refuses one that has files but no
    // state.
    std::filesystem::create_directory(std::filesystem::path(keptPath_).parent_path());
    std::filesystem::create_directory(keptPath_);
    std::error_code unsupported;  // Some file systems have no modes.
    std::filesystem::permissions(keptPath_, std::filesystem::perms::owner_all, unsupported);
  }
  return root_ = openFolder(path(), /*followLink=*/true);
}

Descriptor Scratch::folder(const std::string& name) {
  Descriptor found = openFolder(root(), name);
  if (!found && makeFolder(root_, name)) found = openFolder(root_, name);
  if (!found) throwSystemError("make the folder", name);
  return found;
}

Disk Scratch::disk(const std::string& name) {
  Descriptor top = folder(name);
  const auto exists = [&](const char* standard) {
    struct stat status{};
    return ::fstatat(top.get(), standard, &status, AT_SYMLINK_NOFOLLOW) == 0 || errno != ENOENT;
  };
  const bool isWhole = std::ranges::all_of(standardFolders, exists);
  Disk disk(std::move(top), path() + '/' + name);
  if (isWhole) return disk;
  for (const char* standard : standardFolders) {
    if (const auto entry = disk.find(splitPath(standard), Disk::Walk::keepLast))
      makeFolder(entry->folder, entry->name);
  }
  return disk;
}

Disk Scratch::diskAsItIs(const std::string& name, std::function<Surroundings()> look) {
  if (!hasDisk(name)) disk(name);
  return {folder(name), path() + '/' + name, std::move(look)};
}

bool Scratch::hasDisk(const std::string& name) {
  return (temporary_ || (!keptPath_.empty() && std::filesystem::exists(keptPath_))) &&
         describeFile(root(), name);
}

void Scratch::discardDisk(const std::string& name) {
  discard(root(), name);
  discard(root(), name + std::string(MachineFolder::suffix));
}

void Scratch::discard(const Descriptor& folder, const std::string& name) {
  const std::string aside = ".discarded-" + std::to_string(++discarded_);
  const auto moveAside = [&] {
    return ::renameat(folder.get(), name.c_str(), root().get(), aside.c_str()) == 0;
  };
  bool moved = moveAside();
  if (!moved && errno == EACCES) {
    // Moving a folder needs write permission on both it and its parent.
    ::fchmodat(folder.get(), ".", folderPermissions, 0);
    ::fchmodat(folder.get(), name.c_str(), folderPermissions, AT_SYMLINK_NOFOLLOW);
    moved = moveAside();
  }
  if (!moved && isMissing(errno)) return;
  if (!moved) throwSystemError("remove", name);
  deletions_.post(
      [garbage = path() + '/' + aside] { supervisor::removeTree(AT_FDCWD, garbage.c_str()); });
}

}  // namespace batchite::emulator
