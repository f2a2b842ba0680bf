#include "emulator/nodes/machines/opened_places.hpp"

#include <array>
#include <cstddef>
#include <filesystem>
#include <system_error>

#include <sys/stat.h>
#include <sys/xattr.h>

#include "emulator/platform/abilities.hpp"
#include "emulator/supervisor/attributes.hpp"

namespace batchite::emulator {
namespace {

namespace fs = std::filesystem;

/// Each costs a mount.
constexpr std::size_t mostOpened = 256;

bool isOpenTo(const fs::path& path, unsigned user) {
  struct stat status{};
  if (::lstat(path.c_str(), &status) != 0 || (!S_ISDIR(status.st_mode) && !S_ISREG(status.st_mode)))
    return false;
  const auto has = [&](unsigned real, const char* attribute, unsigned wanted) {
    if (abilities().hasManyUsers) return real == wanted;
    std::array<char, 16> noted{};
    return ::lgetxattr(path.c_str(), attribute, noted.data(), noted.size() - 1) > 0 &&
           noted.data() == std::to_string(wanted);
  };
  return (status.st_mode & S_IWOTH) != 0 || has(status.st_uid, supervisor::ownerAttribute, user) ||
         ((status.st_mode & S_IWGRP) != 0 &&
          has(status.st_gid, supervisor::groupAttribute, nodeGroup));
}

}  // namespace

std::vector<std::string> placesOpenedTo(unsigned user, const MachineFolder& folder,
                                        const FileView& files,
                                        const std::vector<std::string>& othersDirectories) {
  std::vector<std::string> opened;
  const auto addIfOpen = [&](const std::string& here, const std::string& onNode) {
    const bool isOpen = isOpenTo(here, user);
    if (isOpen) opened.push_back(onNode);
    return isOpen;
  };
  // Only what the node has changed is walked. A folder is judged as tasks see it, since something
  // may be mounted on it.
  const auto walk = [&](const std::string& changes, const std::string& point) {
    if (!point.empty() && addIfOpen(files.reach(point), point)) return;
    std::error_code changing;
    fs::recursive_directory_iterator entry(changes, fs::directory_options::skip_permission_denied,
                                           changing);
    for (; !changing && entry != end(entry) && opened.size() < mostOpened;
         entry.increment(changing)) {
      const std::string onNode = point + entry->path().string().substr(changes.size());
      std::error_code gone;
      const bool isFolder = !entry->is_symlink(gone) && entry->is_directory(gone);
      if (addIfOpen(isFolder ? files.reach(onNode) : entry->path().string(), onNode))
        entry.disable_recursion_pending();
    }
  };
  walk(folder.path() + "/mnt", "/mnt");
  walk(files.reach("/run"), "/run");
  for (const std::string& point : folder.layerPoints()) {
    walk(folder.path() + '/' + MachineFolder::layerOf(point), point == "/" ? "" : point);
  }
  for (const std::string& directory : othersDirectories) {
    if (!addIfOpen(files.reach(directory), directory))
      addIfOpen(files.reach(directory + "/wd"), directory + "/wd");
  }
  return opened;
}

}  // namespace batchite::emulator
