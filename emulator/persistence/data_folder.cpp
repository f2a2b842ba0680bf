#include "emulator/persistence/data_folder.hpp"

#include <filesystem>
#include <random>
#include <stdexcept>

#include <fcntl.h>
#include <fmt/format.h>

#include "base/io/whole_file.hpp"
#include "emulator/nodes/disks/disk_copy.hpp"
#include "emulator/platform/flush.hpp"
#include "emulator/platform/system_calls.hpp"
#include "emulator/supervisor/remove_tree.hpp"

namespace batchite::emulator {
namespace {

constexpr std::string_view nodesMark = ".disks-";
constexpr std::size_t nodesDigits = 8;
constexpr const char* fillingMark = "/first-start";

/// The user may have had a folder called `nodes` here already.
bool isNodesName(std::string_view name) {
  const std::size_t end = name.find_last_not_of("0123456789abcdef") + 1;
  return name.size() - end == nodesDigits && name.substr(0, end).ends_with(nodesMark);
}

void removeEntriesIf(const std::string& folder, const auto& unwanted) {
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(folder, missing)) {
    if (unwanted(entry.path().filename().string())) {
      supervisor::removeTree(AT_FDCWD, entry.path().c_str());
    }
  }
}

}  // namespace

DataFolder::DataFolder(const std::string& path) {
  namespace fs = std::filesystem;
  std::error_code error;
  if (fs::create_directories(path, error)) fs::permissions(path, fs::perms::owner_all, error);
  if (error) throw std::system_error(error, "Cannot make the data folder " + path);
  // Canonical, so that a task's `pwd` agrees with its variables.
  path_ = fs::canonical(path);
  lock_ = Descriptor(::open(path_.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC));
  if (!lock_) throwSystemError("open the data folder", path);
  if (!tryToLock(lock_.get(), FileLock::sole)) {
    if (errno != EWOULDBLOCK) throwSystemError("lock the data folder", path);
    throw std::runtime_error(fmt::format("the data folder {} is in use by another emulator", path));
  }
  // SQLite would take an empty file for a new database.
  if (fs::file_size(databasePath(), error) == 0 && fs::exists(pathOfNodes(""))) {
    throw std::runtime_error(databasePath() + " is damaged: it is empty");
  }
  if (!fs::exists(databasePath()) && !fs::exists(databasePath() + "-wal")) requireNoNodes();
}

void DataFolder::markAsFilling(bool filling) const {
  if (filling) {
    writePrivately(path_ + fillingMark, "");
  } else if (std::filesystem::remove(path_ + fillingMark)) {
    // The folder itself may be new.
    flushFolder(path_);
    flushFolder(std::filesystem::path(path_).parent_path());
  }
}

void DataFolder::requireNoNodes() const {
  if (std::filesystem::exists(path_ + fillingMark)) return;
  std::error_code missing;
  for (const auto& entry : std::filesystem::directory_iterator(pathOfNodes(""), missing)) {
    if (!isNodesName(entry.path().filename().string())) continue;
    throw std::runtime_error(
        fmt::format("{0} holds nodes' files but no state; put back state.db and state.db-wal, or "
                    "remove {0}/nodes",
                    path_));
  }
}

std::string DataFolder::newNodesName(const std::string& account) {
  return fmt::format("{}{}{:0{}x}", account, nodesMark, std::random_device()(), nodesDigits);
}

void DataFolder::discardNodes(const std::string& name) {
  deletions_.post([path = pathOfNodes(name)] { supervisor::removeTree(AT_FDCWD, path.c_str()); });
}

void DataFolder::keepOnlyNodes(const std::set<std::string>& names) const {
  removeEntriesIf(pathOfNodes(""), [&](const std::string& name) {
    return isNodesName(name) && !names.contains(name);
  });
}

void DataFolder::keepOnlyDisks(const std::string& name, const std::set<std::string>& disks) const {
  removeEntriesIf(pathOfNodes(name), [&](const std::string& disk) {
    // The file systems that pools mount lie beside the disks.
    return !disks.contains(diskOwning(disk)) && !disk.starts_with(".mount-");
  });
}

}  // namespace batchite::emulator
