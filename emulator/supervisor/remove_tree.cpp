#include "emulator/supervisor/remove_tree.hpp"

#include <array>
#include <cerrno>
#include <cstdint>
#include <cstdio>
#include <string_view>

#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

namespace batchite::supervisor {
namespace {

constexpr int maxOpenFolders = 16;

enum class Unlinked : std::uint8_t { yes, no, notEmpty };

Unlinked unlinkEntry(int parent, const char* name) {
  if (::unlinkat(parent, name, 0) == 0) return Unlinked::yes;
  if (::unlinkat(parent, name, AT_REMOVEDIR) == 0) return Unlinked::yes;
  // A mount point gives EBUSY instead.
  return errno == ENOTEMPTY ? Unlinked::notEmpty : Unlinked::no;
}

DIR* openForEmptying(int parent, const char* name) {
  ::fchmodat(parent, name, S_IRWXU, AT_SYMLINK_NOFOLLOW);
  const int folder = ::openat(parent, name, O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC);
  if (folder < 0) return nullptr;
  DIR* entries = ::fdopendir(folder);
  if (entries == nullptr) ::close(folder);
  return entries;
}

/// Moves a folder up to `top` for a later pass, so that depth costs neither stack nor descriptors.
bool hoist(int parent, const dirent& folder, int top) {
  std::array<char, 32> name{};
  std::snprintf(name.data(), name.size(), "deep-%ju", static_cast<std::uintmax_t>(folder.d_ino));
  ::fchmodat(parent, folder.d_name, S_IRWXU, AT_SYMLINK_NOFOLLOW);
  return ::renameat(parent, folder.d_name, top, name.data()) == 0;
}

/// One pass over a folder. Returns whether it got anywhere.
// NOLINTNEXTLINE(misc-no-recursion): bounded by maxOpenFolders.
bool emptyFolder(int parent, const char* name, int top, int depth) {
  DIR* entries = openForEmptying(parent, name);
  if (entries == nullptr) return false;
  const int folder = ::dirfd(entries);
  if (depth == 0) top = folder;

  bool progress = false;
  while (const dirent* entry = ::readdir(entries)) {
    const std::string_view child = entry->d_name;
    if (child == "." || child == "..") continue;
    const Unlinked unlinked = unlinkEntry(folder, entry->d_name);
    if (unlinked != Unlinked::notEmpty) {
      progress |= unlinked == Unlinked::yes;
    } else if (depth == maxOpenFolders) {
      progress |= hoist(folder, *entry, top);
    } else {
      progress |= emptyFolder(folder, entry->d_name, top, depth + 1);
      ::unlinkat(folder, entry->d_name, AT_REMOVEDIR);
    }
  }
  ::closedir(entries);
  return progress;
}

}  // namespace

void removeTree(int parent, const char* name) {
  bool progress = true;
  while (unlinkEntry(parent, name) == Unlinked::notEmpty && progress) {
    progress = emptyFolder(parent, name, -1, 0);
  }
}

}  // namespace batchite::supervisor
