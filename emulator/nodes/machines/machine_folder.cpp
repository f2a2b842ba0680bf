#include "emulator/nodes/machines/machine_folder.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <filesystem>
#include <set>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/descriptor.hpp"
#include "base/io/whole_file.hpp"
#include "base/url.hpp"
#include "emulator/nodes/disks/layout.hpp"
#include "emulator/nodes/machines/sudo.hpp"
#include "emulator/supervisor/remove_tree.hpp"

namespace batchite::emulator {
namespace {

namespace fs = std::filesystem;

constexpr std::array foldersWithSecrets{"",
                                        "/etc",
                                        "/etc/security",
                                        "/etc/ssl",
                                        "/var/cache",
                                        "/var/cache/apt/archives",
                                        "/var/cache/debconf",
                                        "/var/lib/apt/lists",
                                        "/var/lib/dpkg",
                                        "/var/lib/dpkg/triggers",
                                        "/var/log",
                                        "/var/log/apt"};

/// The umask belongs to the host program, so each mode is set outright.
void makeFolders(const fs::path& path, fs::perms mode = fs::perms(folderPermissions)) {
  if (fs::exists(path)) return;
  makeFolders(path.parent_path());
  fs::create_directory(path);
  fs::permissions(path, mode);
}

/// Makes `to`, and the folders on the way to `below` in it, with the modes of those in `from`.
/// Returns false if a task has deleted one, or put something else there.
bool copyFolders(fs::path from, fs::path to, const fs::path& below) {
  const auto copy = [&] {
    const fs::file_status present = fs::symlink_status(to);
    if (fs::exists(present)) return fs::is_directory(present);
    makeFolders(to, (fs::status(from).permissions() & fs::perms::mask) | fs::perms::owner_all);
    return true;
  };
  return copy() && std::ranges::all_of(below, [&](const fs::path& name) {
           from /= name;
           to /= name;
           return copy();
         });
}

void put(const fs::path& path, std::string_view content, unsigned mode = filePermissions) {
  makeFolders(path.parent_path());
  const Descriptor file(
      ::open(path.c_str(), O_WRONLY | O_CREAT | O_TRUNC | O_NOFOLLOW | O_CLOEXEC, mode));
  if (!file || ::fchmod(file.get(), mode) != 0 || !writeAll(file, content))
    throwSystemError("write", path.string());
}

bool fitsInPasswd(std::string_view name) {
  const auto isSpecial = [](unsigned char letter) { return letter == ':' || letter < ' '; };
  return name != "root" && name != "." && name != ".." && std::ranges::none_of(name, isSpecial);
}

/// Adds lines to a file like `/etc/passwd`, in place of any that have their names or numbers.
std::string withEntries(std::string_view file, const std::string& entries) {
  const auto keysOf = [](std::string_view line) {
    const std::string_view name = takePart(line, ":");
    takePart(line, ":");
    return std::pair(name, takePart(line, ":"));
  };
  std::set<std::string_view> names;
  std::set<std::string_view> numbers;
  for (std::string_view rest = entries; !rest.empty();) {
    const auto [name, number] = keysOf(takePart(rest, "\n"));
    names.insert(name);
    numbers.insert(number);
  }
  std::string merged;
  while (!file.empty()) {
    const std::string_view line = takePart(file, "\n");
    const auto [name, number] = keysOf(line);
    if (!names.contains(name) && !numbers.contains(number)) merged.append(line).push_back('\n');
  }
  return merged + entries;
}

}  // namespace

std::string MachineFolder::layerOf(const std::string& point) {
  return "layers/" + percentEncode(point);
}

std::string MachineFolder::workOf(const std::string& point) {
  return "volatile/work" + percentEncode(point);
}

void MachineFolder::install(const std::string& system, const scheduler::StartProcess& run) const {
  const std::string tools = path_ + std::string(nodeTools);
  if (fs::exists(fs::symlink_status(tools + "/sudo"))) return;
  const std::string root = path_ + '/' + layerOf("/");
  std::string users;
  const auto names = run.nodeUsers();
  for (unsigned index = 0; index < names.size(); ++index) {
    const std::string name(names[index]);
    if (!fitsInPasswd(name)) continue;
    users += fmt::format("{}:*:{}:{}::{}:/bin/bash\n", name, firstNodeUser + index, nodeGroup,
                         homeOf(name));
    makeFolders(path_ + homeOf(name));
    // Only root can change the owner, and only root needs to.
    [[maybe_unused]] const int given =
        ::chown((path_ + homeOf(name)).c_str(), firstNodeUser + index, nodeGroup);
  }
  const auto with = [&](const char* file, const std::string& entries) {
    put(root + file, withEntries(readIfPossible(system + file), entries));
  };
  with("/etc/passwd", users);
  with("/etc/group", fmt::format("_azbatchgrp:x:{}:\n", nodeGroup));
  put(root + "/etc/hosts",
      fmt::format("{}\n{} {}\n", readIfPossible("/etc/hosts"), run.node.ip, run.node.hostName));
  put(root + "/etc/hostname", run.node.hostName + '\n');
  if (!system.empty()) put(root + "/etc/resolv.conf", readIfPossible("/etc/resolv.conf"));
  makeFolders(path_ + "/mnt/resource");
  // Written last, because its presence marks the installation as complete.
  put(tools + "/sudo", sudoScript, folderPermissions);
}

void MachineFolder::prepareBoot() const {
  supervisor::removeTree(AT_FDCWD, (path_ + "/volatile").c_str());
  makeFolders(path_ + "/volatile");
}

bool MachineFolder::isPrepared() const {
  return fs::exists(path_ + "/volatile");
}

void MachineFolder::prepareLayer(const std::string& point, const std::string& lower) const {
  const std::string layer = path_ + '/' + layerOf(point);
  supervisor::removeTree(AT_FDCWD, (path_ + '/' + workOf(point)).c_str());
  makeFolders(path_ + '/' + workOf(point));
  copyFolders(lower, layer, "");

  const fs::path disks = fs::path(path_).parent_path();
  const fs::path below = disks.lexically_relative(lower);
  if (below.empty() || *below.begin() == "..") return;
  if (!copyFolders(lower, layer, below.parent_path())) return;
  // This is how overlayfs marks a name as deleted.
  ::mknod((layer / below).c_str(), S_IFCHR, 0);
}

void MachineFolder::unlockWorkFolders() const {
  if (::geteuid() == 0) return;
  for (const std::string& point : layerPoints()) {
    std::string path = path_ + '/' + workOf(point);
    for (const char* name : {"/work", "/incompat", "/volatile", "/dirty"})
      ::chmod(path.append(name).c_str(), S_IRWXU);
  }
}

void MachineFolder::replaceUnreadableFiles(const std::string& system) const {
  if (isChanged()) return;
  const std::string root = path_ + '/' + layerOf("/");
  for (const char* folder : foldersWithSecrets) {
    std::error_code unlisted;
    for (const auto& entry : fs::directory_iterator(system + folder, unlisted)) {
      const std::string own = root + folder + '/' + entry.path().filename().string();
      if (entry.is_symlink() || ::access(entry.path().c_str(), R_OK) == 0 ||
          fs::exists(fs::symlink_status(own)))
        continue;
      copyFolders(system + '/', root, folder[0] != '\0' ? folder + 1 : "");
      put(entry.is_directory() ? own + "/.wh..wh..opq" : own, "");
    }
  }
  // apt would download as a user of its own, which this machine cannot have.
  if (fs::exists(system + "/etc/apt"))
    put(root + "/etc/apt/apt.conf.d/00batchite", "APT::Sandbox::User \"root\";\n");
}

void MachineFolder::linkSudo() const {
  if (isChanged()) return;
  const fs::path sudo = path_ + '/' + layerOf("/") + "/usr/bin/sudo";
  std::error_code exists;
  makeFolders(sudo.parent_path());
  fs::create_symlink(std::string(nodeTools) + "/sudo", sudo, exists);
}

bool MachineFolder::isChanged() const {
  return fs::exists(path_ + "/changed");
}

void MachineFolder::markChanged() const {
  put(path_ + "/changed", "");
}

std::vector<std::string> MachineFolder::layerPoints() const {
  std::vector<std::string> points;
  for (const auto& layer : fs::directory_iterator(path_ + "/layers")) {
    points.push_back(parseQuery("p=" + layer.path().filename().string()).value().at(0).value);
  }
  return points;
}

std::string homeOf(const std::string& user) {
  return "/mnt/batch/home/" + percentEncode(user);
}

}  // namespace batchite::emulator
