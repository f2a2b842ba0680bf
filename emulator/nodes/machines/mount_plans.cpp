#include "emulator/nodes/machines/mount_plans.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <map>
#include <set>
#include <string>
#include <system_error>
#include <vector>

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "emulator/nodes/disks/layout.hpp"
#include "emulator/platform/abilities.hpp"

namespace batchite::emulator {
namespace {

namespace fs = std::filesystem;
using Kind = MountPlan::Kind;
using Shown = MountPlan::Shown;

constexpr std::array temporaryFolders{"/tmp", "/var/tmp"};
/// A node has its own of these.
constexpr std::array ownFolders{"/proc", "/sys", "/dev", "/run", "/mnt", "/tmp", "/var/tmp"};
/// Deeper mounts are other programs' containers and the like, and stay read-only.
constexpr int deepestLayer = 2;

/// Where something waits to be mounted at `point`, from the machine's folder.
std::string staged(const std::string& point) {
  return "volatile/stage" + point;
}

bool liesInAny(const std::string& path, const auto& folders) {
  return std::ranges::any_of(folders, [&](const char* folder) { return liesIn(path, folder); });
}

bool isRealFolder(const std::string& path) {
  std::error_code missing;
  return fs::is_directory(fs::symlink_status(path, missing));
}

Shown readOnlyIfThere(const std::string& path) {
  return {path, path, /*readOnly=*/true, /*mayFail=*/true};
}

std::string layerOptions(const MachineFolder& folder, const std::string& point,
                         const std::string& lower, std::string_view from = ".") {
  folder.prepareLayer(point, lower);
  std::string escaped;
  for (const char letter : lower) {
    if (letter == ',' || letter == ':' || letter == '\\') escaped += '\\';
    escaped += letter;
  }
  return fmt::format("lowerdir={0},upperdir={1}/{2},workdir={1}/{3}", escaped, from,
                     MachineFolder::layerOf(point), MachineFolder::workOf(point));
}

/// The overlay is `volatile`, because otherwise unmounting it flushes the whole of this machine's
/// disk.
void addOverlay(MountPlan& plan, const MachineFolder& folder, const std::string& point,
                const std::string& lower, const std::string& target, bool mayFail = false) {
  plan.add({Kind::mount, "overlay", target,
            layerOptions(folder, point, lower) + ",userxattr,index=off,volatile", mayFail});
}

/// Mounts `/proc` with its kernel settings read-only, since their modes would let the node's root
/// change this machine.
void addProcesses(MountPlan& plan) {
  plan.add({Kind::mount, "proc", "/proc"});
  for (const std::string name :
       {"sys", "sysrq-trigger", "irq", "bus", "fs", "acpi", "scsi", "driver", "asound", "mtrr"}) {
    if (fs::exists("/proc/" + name))
      plan.bind({"/proc/" + name, "/proc/" + name, /*readOnly=*/true});
  }
}

void addDevices(MountPlan& plan) {
  plan.add({Kind::mount, "tmpfs", staged("/dev"), "mode=755"});
  // A read-only mount still lets tasks write to a device, but not change its mode.
  for (const std::string device :
       {"/dev/null", "/dev/zero", "/dev/full", "/dev/random", "/dev/urandom", "/dev/tty"}) {
    plan.bind({device, staged(device), /*readOnly=*/true, /*mayFail=*/true});
  }
  plan.add({Kind::mount, "devpts", staged("/dev/pts"), "newinstance,ptmxmode=666"});
  plan.add({Kind::mount, "tmpfs", staged("/dev/shm"), "mode=1777"});
  for (const auto& [link, target] : NameValues{{"/dev/ptmx", "pts/ptmx"},
                                               {"/dev/fd", "/proc/self/fd"},
                                               {"/dev/stdin", "fd/0"},
                                               {"/dev/stdout", "fd/1"},
                                               {"/dev/stderr", "fd/2"}}) {
    plan.add({Kind::makeLink, target, staged(link)});
  }
}

/// One of this machine's folders, under an overlay of its own if it can have one.
Shown layerOver(MountPlan& plan, const MachineFolder& folder, const std::string& point) {
  const std::string stage = staged('/' + MachineFolder::layerOf(point));
  plan.bind({point, stage, /*readOnly=*/true});
  addOverlay(plan, folder, point, point, stage, /*mayFail=*/true);
  return {stage, point};
}

/// The topmost ones: near the root, or on the way to the home or working folder.
std::set<std::string> usersOwnFolders(const MachineSpec& spec) {
  std::error_code unreadable;
  std::vector<fs::path> candidates{spec.home, fs::current_path(unreadable)};
  for (const auto& top : fs::directory_iterator("/", unreadable)) {
    if (liesInAny(top.path(), ownFolders) || !isRealFolder(top.path())) continue;
    candidates.push_back(top);
    for (const auto& entry : fs::directory_iterator(top, unreadable)) candidates.push_back(entry);
  }
  std::set<std::string> folders;
  for (const fs::path& candidate : candidates) {
    fs::path path = "/";
    for (const fs::path& name : candidate.relative_path()) {
      path /= name;
      struct stat status{};
      if (liesInAny(path, ownFolders) || ::lstat(path.c_str(), &status) != 0 ||
          !S_ISDIR(status.st_mode))
        break;
      if (status.st_uid != ::geteuid()) continue;
      folders.insert(path);
      break;
    }
  }
  return folders;
}

/// Mounts the root, and returns what is to go on top of it.
std::vector<Shown> addSystem(MountPlan& plan, const MachineSpec& spec, Layering layering) {
  const MachineFolder folder(spec.diskPath);
  const std::string lower = spec.system.empty() ? "/" : spec.system;
  const std::string root = staged("/root");
  std::vector<Shown> shown;
  if (layering != Layering::none) folder.linkSudo();
  if (layering == Layering::none) {
    plan.bind({lower, root, /*readOnly=*/true});
    for (const char* file : ownSystemFiles)
      shown.push_back(
          {MachineFolder::layerOf("/") + file, file, /*readOnly=*/true, /*mayFail=*/true});
  } else if (layering == Layering::kernel) {
    addOverlay(plan, folder, "/", lower, root);
  } else {
    folder.replaceUnreadableFiles(spec.system);
    plan.add({Kind::makeFolder, "", root});
    // fuse-overlayfs would cut the folder's real path at a colon, so bind the folder at a plain
    // path. That hides nothing, since the node has its own `/dev/pts`.
    const std::string plainPath = "/dev/pts";
    plan.bind({".", plainPath});
    // Without `static_nlink`, fuse-overlayfs remembers each file's inode number, and mistakes a new
    // file that reuses a deleted one's number for a link to it.
    plan.add({Kind::mountByFuse, spec.fuseProgram, root,
              layerOptions(folder, "/", lower, plainPath) +
                  ",squash_to_root,static_nlink,volatile,timeout=1"});
  }
  if (!spec.system.empty()) return shown;

  // The kernel's overlay works for anyone on files of their own. It is quicker than FUSE, and can
  // be made to notice that the user has edited them.
  for (const std::string& point :
       layering == Layering::fuse ? usersOwnFolders(spec) : std::set<std::string>()) {
    const std::string stage = staged('/' + MachineFolder::layerOf(point));
    plan.bind({root + point, stage});
    addOverlay(plan, folder, point, point, stage, /*mayFail=*/true);
    shown.push_back({stage, point});
  }
  // The kernel's overlay shows one file system, without what is mounted in it.
  for (const std::string& point :
       layering == Layering::kernel ? hostMounts() : std::vector<std::string>()) {
    if (point == "/" || liesInAny(point, ownFolders) || liesInAny(point, ownSystemFiles)) continue;
    const bool isLayer = std::ranges::count(point, '/') <= deepestLayer && isRealFolder(point);
    shown.push_back(isLayer ? layerOver(plan, folder, point) : readOnlyIfThere(point));
  }
  return shown;
}

/// Lets tasks read what this machine has below the node's own folders.
void showCoveredFolders(std::vector<Shown>& shown, const MachineSpec& spec,
                        bool overlaysTemporary) {
  const auto showAllIn = [&](const char* parent) {
    std::error_code unlisted;
    for (const auto& entry : fs::directory_iterator(parent, unlisted)) {
      const std::string path = entry.path();
      const bool isOwn = path == "/mnt/batch" || path == "/mnt/resource" ||
                         path == fs::path(spec.diskPath).parent_path();
      if (!isOwn && (entry.is_directory(unlisted) || entry.is_regular_file(unlisted)))
        shown.push_back(readOnlyIfThere(path));
    }
  };
  showAllIn("/mnt");
  shown.push_back(readOnlyIfThere("/run/media"));
  for (const char* folder : temporaryFolders) {
    if (!overlaysTemporary) showAllIn(folder);
  }
  for (const std::string& point : overlaysTemporary ? hostMounts() : std::vector<std::string>()) {
    if (point != "/tmp" && point != "/var/tmp" && liesInAny(point, temporaryFolders))
      shown.push_back(readOnlyIfThere(point));
  }
  std::error_code missing;
  const std::string resolver = fs::canonical("/etc/resolv.conf", missing);
  if (liesIn(resolver, "/run")) shown.push_back(readOnlyIfThere(resolver));
}

}  // namespace

MountPlan planBoot(const MachineSpec& spec, bool overlaysTemporary) {
  const MachineFolder folder(spec.diskPath);
  MountPlan plan;
  plan.add({Kind::enter, "", folder.path()});
  plan.add({Kind::mount, "tmpfs", staged(""), "mode=755"});
  plan.add({Kind::hide, "", staged("")});
  addProcesses(plan);
  addDevices(plan);
  plan.add({Kind::mount, "tmpfs", staged("/run"), "mode=755"});
  plan.add({Kind::mount, "tmpfs", staged("/run/lock"), "mode=1777"});
  for (const std::string point : temporaryFolders) {
    if (overlaysTemporary && isRealFolder(spec.system + point)) {
      addOverlay(plan, folder, point, spec.system + point, staged(point));
    } else {
      fs::create_directories(folder.path() + '/' + MachineFolder::layerOf(point));
      fs::permissions(folder.path() + '/' + MachineFolder::layerOf(point),
                      fs::perms::all | fs::perms::sticky_bit);
      plan.bind({MachineFolder::layerOf(point), staged(point)});
    }
  }
  return plan;
}

MountPlan planAdminView(const MachineSpec& spec, Layering layering, bool overlaysTemporary) {
  const MachineFolder folder(spec.diskPath);
  MountPlan plan;
  std::vector<Shown> shown = addSystem(plan, spec, layering);
  shown.push_back({"/proc", "/proc"});
  shown.push_back({"/sys", "/sys", /*readOnly=*/true, /*mayFail=*/true});
  for (const char* point : {"/dev", "/run", "/tmp", "/var/tmp"})
    shown.push_back({staged(point), point});
  shown.push_back({"mnt", "/mnt"});
  if (spec.system.empty()) showCoveredFolders(shown, spec, overlaysTemporary);
  shown.push_back({spec.diskPath, std::string(azureNodeRoot)});
  shown.insert(shown.end(), spec.shown.begin(), spec.shown.end());
  plan.carryAcross(shown, MountPlan::Step{Kind::pivot, "", staged("/root")});
  return plan;
}

MountPlan planOwnMounts(const OwnMounts& volumes) {
  MountPlan plan;
  for (const Shown& volume : volumes) {
    plan.add({Kind::makeFolder, "", volume.source.empty() ? volume.target : volume.source});
    if (!volume.source.empty()) plan.bind(volume);
  }
  return plan;
}

MountPlan planUserView(const std::vector<std::string>& writable,
                       const std::vector<std::string>& othersFolders, const OwnMounts& volumes) {
  // Maps each place to whether it is read-only. A deeper place overrides those above it.
  std::map<std::string, bool> places{{"/", true}, {std::string(azureNodeRoot), false}};
  for (const char* path : {"/proc", "/dev/pts", "/dev/shm", "/tmp", "/var/tmp"})
    places[path] = false;
  for (const std::string& path : othersFolders) places[path] = true;
  for (const std::string& path : writable) places[path] = false;
  const auto isReadOnly = [&](fs::path path) {
    while (path.has_relative_path() && !places.contains(path)) path = path.parent_path();
    return places.at(path.is_absolute() ? path : "/");
  };
  for (const Shown& volume : volumes) {
    if (!volume.source.empty())
      places[volume.target] = volume.readOnly || isReadOnly(volume.source);
  }

  // A place with the same access as its parent gets no mount of its own, so files can be renamed
  // between them.
  std::vector<Shown> shown;
  for (const auto& [path, readOnly] : places) {
    if (readOnly != isReadOnly(fs::path(path).parent_path()))
      shown.push_back({path, path, readOnly, /*mayFail=*/true});
  }
  MountPlan plan = planOwnMounts(volumes);
  plan.carryAcross(shown, MountPlan::Step{Kind::freeze});
  return plan;
}

}  // namespace batchite::emulator
