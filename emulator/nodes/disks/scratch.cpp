#include "emulator/nodes/disks/scratch.hpp"

#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <utility>

#include <fcntl.h>
#include <sys/stat.h>

#include "emulator/nodes/disks/layout.hpp"
#include "emulator/supervisor/remove_tree.hpp"

namespace batchite::emulator {

Scratch::~Scratch() {
  deletions_.reset();
  if (!path_.empty() && keptPath_.empty()) supervisor::removeTree(AT_FDCWD, path_.c_str());
}

const std::string& Scratch::path() {
  if (path_.empty() && !keptPath_.empty()) {
    std::filesystem::create_directories(keptPath_);
    std::error_code unsupported;  // Some file systems have no modes.
    std::filesystem::permissions(keptPath_, std::filesystem::perms::owner_all, unsupported);
    path_ = keptPath_;
  } else if (path_.empty()) {
    // Canonical, so that a task's `pwd` agrees with its variables.
    std::string path =
        std::filesystem::canonical(std::filesystem::temp_directory_path()) / "batchite-XXXXXX";
    if (::mkdtemp(path.data()) == nullptr) throwSystemError("make the folder", path);
    path_ = std::move(path);
  }
  return path_;
}

const Descriptor& Scratch::root() {
  if (!root_) {
    root_ = Descriptor(::open(path().c_str(), O_PATH | O_DIRECTORY | O_CLOEXEC));
    if (!root_) throwSystemError("open", path_);
  }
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
  return {std::move(folder), path_ + '/' + name};
}

bool Scratch::hasDisk(const std::string& name) {
  return (root_ || !keptPath_.empty()) && describeFile(root(), name);
}

void Scratch::discardDisk(const std::string& name) {
  discard(root(), name);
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
  deletions_->post([root = root_.get(), aside = std::move(aside)] {
    supervisor::removeTree(root, aside.c_str());
  });
}

}  // namespace batchite::emulator
