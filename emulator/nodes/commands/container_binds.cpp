#include "emulator/nodes/commands/container_binds.hpp"

#include <algorithm>
#include <filesystem>
#include <ranges>
#include <string_view>
#include <system_error>
#include <vector>

#include <fmt/format.h>

#include "emulator/nodes/disks/layout.hpp"
#include "emulator/nodes/machines/machine_folder.hpp"
#include "emulator/nodes/transfers/mounts.hpp"
#include "emulator/platform/abilities.hpp"

namespace batchite::emulator {
namespace {

std::filesystem::file_status entryAt(const std::string& path) {
  std::error_code unreachable;
  return std::filesystem::symlink_status(path, unreachable);
}

/// Replaces the leading `from` of `path` with `to`.
std::string moved(const std::string& path, const std::string& from, const std::string& to) {
  if (path == from) return to;
  return (to == "/" ? "" : to) + path.substr(from == "/" ? 0 : from.size());
}

}  // namespace

ContainerBinds::ContainerBinds(const RunSite& site) : site_(site) {
  for (const std::string& folder : site.settings.nodes.writable) places_[folder] = {folder};
  if (site.kind == scheduler::NodeKind::confined) {
    for (const char* folder : {"/tmp", "/var/tmp"}) places_[folder] = {folder};
  }
  // Commands outside containers may know the root by another path, and may have put that path in
  // links or files.
  for (const std::string& root : {std::string(azureNodeRoot), site.rootPath()}) {
    places_[root] = {site.diskPath};
    for (const scheduler::Mount& mount : site.run.mounts) {
      places_[root + "/fsmounts/" + mount.path] = {
          mountedFolder(site.settings.storage, mount, site.diskPath), mount.readOnly};
    }
  }
  if (site.run.user.admin) return;
  for (const std::string& directory : site.run.othersDirectories) {
    if (is_directory(entryAt(site.diskPath + '/' + directory)))
      places_[fmt::format("{}/{}", azureNodeRoot, directory)] = {site.makeFolder(directory), true};
  }
}

void ContainerBinds::add(const ContainerVolume& volume) {
  const std::string path = resolve(volume.source);
  checkReach(path);
  const Bind found = locateResolved(path);
  if (!exists(entryAt(found.source))) {
    if (volume.mustExist || found.readOnly) refuseMissing(volume);
    std::filesystem::create_directories(found.source);
  }
  const bool readOnly = found.readOnly || volume.readOnly;
  binds_[volume.target] = {found.source, readOnly};
  // A read-only bind does not make the mounts below it read-only, so bind each of those too.
  for (const std::string& point : readOnly ? hostMounts() : std::vector<std::string>()) {
    if (liesIn(point, found.source) && exists(entryAt(point)))
      binds_[moved(point, found.source, volume.target)] = {point, true};
  }
  for (const auto& [place, bind] : places_) {
    if (place == path || !liesIn(place, path)) continue;
    // The engine cannot create a missing mount point in a read-only folder.
    if (!readOnly || exists(entryAt(moved(place, path, found.source))))
      binds_[moved(place, path, volume.target)] = {bind.source, bind.readOnly || volume.readOnly};
  }
}

ContainerBinds::Bind ContainerBinds::locate(const std::string& path) const {
  return locateResolved(resolve(path));
}

bool ContainerBinds::shows(const std::string& path) const {
  return std::ranges::any_of(binds_, [&](const auto& bind) { return liesIn(path, bind.first); });
}

std::string ContainerBinds::resolve(const std::string& path) const {
  constexpr int mostLinks = 40;
  std::filesystem::path resolved = "/";
  PathNames left = splitPath(path);
  for (int links = 0; !left.empty();) {
    resolved = left.front() == ".." ? resolved.parent_path() : resolved / left.front();
    left.erase(left.begin());
    const std::string here = locateResolved(resolved).source;
    if (!is_symlink(entryAt(here))) continue;
    if (++links > mostLinks) refuseContainer(fmt::format("The links in {} form a loop.", path));
    const std::string link = std::filesystem::read_symlink(here);
    const PathNames names = splitPath(link);
    left.insert(left.begin(), names.begin(), names.end());
    resolved = link.starts_with('/') ? "/" : resolved.parent_path();
  }
  return resolved;
}

ContainerBinds::Bind ContainerBinds::locateResolved(const std::string& path) const {
  // Parents sort before their children, so going backwards finds the deepest place first.
  for (const auto& [target, bind] : std::views::reverse(places_)) {
    if (liesIn(path, target)) return {moved(path, target, bind.source), bind.readOnly};
  }
  const std::string own = ownCopyOf(path);
  if (path == "/mnt" || liesIn(path, "/mnt/batch") || liesIn(path, "/mnt/resource")) return {own};
  const std::string shared = site_.system() + path;
  if (!site_.guardsThisMachine())
    return {liesIn(path, "/mnt") && !exists(entryAt(shared)) ? own : shared};
  // If both the node and this machine have a folder, the node's copy holds only its changes, so use
  // this machine's.
  const auto ownEntry = entryAt(own);
  const bool isOwn = path == "/tmp" || path == "/var/tmp" || liesIn(path, "/dev/shm") ||
                     is_regular_file(ownEntry) || is_symlink(ownEntry) || !exists(entryAt(shared));
  return isOwn ? Bind{own} : Bind{shared, true};
}

std::string ContainerBinds::ownCopyOf(const std::string& path) const {
  const std::string machine = MachineFolder(site_.diskPath).path();
  if (liesIn(path, "/mnt")) return machine + path;
  if (liesIn(path, "/dev/shm")) return moved(path, "/dev/shm", machine + "/volatile/shm");
  const char* point = liesIn(path, "/tmp") ? "/tmp" : liesIn(path, "/var/tmp") ? "/var/tmp" : "/";
  return moved(path, point, machine + '/' + MachineFolder::layerOf(point));
}

/// Refuses paths that reach a socket or a device, since those work even through a read-only mount.
void ContainerBinds::checkReach(const std::string& path) const {
  if (!site_.guardsThisMachine() || path == "/dev/null" || liesIn(path, "/dev/shm")) return;
  const auto [source, readOnly] = locateResolved(path);
  bool reaches = path == "/" || is_other(entryAt(source));
  for (const char* folder : {"/dev", "/proc", "/run"})
    reaches |= liesIn(path, folder) && (readOnly || source != path);
  for (const char* name : {"DOCKER_HOST", "CONTAINER_HOST", "XDG_RUNTIME_DIR"}) {
    std::string socket = site_.engineVariable(name);
    if (socket.starts_with("unix://")) socket.erase(0, std::string_view("unix://").size());
    reaches |= readOnly && liesIn(socket, source);
  }
  if (reaches) refuseReach("A mount of " + path);
}

}  // namespace batchite::emulator
