#include "emulator/nodes/machines/machines.hpp"

#include <algorithm>
#include <cstdint>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/whole_file.hpp"
#include "emulator/nodes/commands/name_guards.hpp"
#include "emulator/nodes/disks/layout.hpp"
#include "emulator/nodes/machines/opened_places.hpp"
#include "emulator/nodes/transfers/mounts.hpp"
#include "emulator/platform/abilities.hpp"

namespace batchite::emulator {
namespace {

/// Azure's node agent runs as root, so a resource file may be written anywhere in the system.
bool mayChangeSystem(const RunSite& site) {
  return (site.run.user.admin && !site.inContainer()) ||
         std::ranges::any_of(site.run.resourceFiles,
                             [](const auto& file) { return file.filePath.starts_with('/'); });
}

MachineSpec specFor(const RunSite& site) {
  MachineSpec spec{.diskPath = site.diskPath,
                   .system = site.system(),
                   .fuseProgram = site.findTool("fuse-overlayfs"),
                   .home = site.engineVariable("HOME")};
  for (const scheduler::Mount& mount : site.run.mounts) {
    spec.shown.push_back({mountedFolder(site.settings.storage, mount, site.diskPath),
                          fmt::format("{}/fsmounts/{}", azureNodeRoot, mount.path),
                          mount.readOnly});
  }
  for (const std::string& folder : site.settings.nodes.writable)
    spec.shown.push_back({folder, folder});
  for (const std::string& file :
       spec.system.empty() ? std::vector<std::string>() : site.trustFiles()) {
    spec.shown.push_back({file, file, /*readOnly=*/true, /*mayFail=*/true});
  }
  return spec;
}

MountPlan planFor(const RunSite& site, const FileView& files, unsigned user,
                  const OwnMounts& volumes) {
  std::vector<std::string> others = site.run.othersDirectories;
  for (std::string& directory : others) directory.insert(0, site.rootPath() + '/');
  std::vector<std::string> writable =
      placesOpenedTo(user, MachineFolder(site.diskPath), files, others);
  writable.push_back(homeOf(site.run.user.name));
  writable.insert(writable.end(), site.settings.nodes.writable.begin(),
                  site.settings.nodes.writable.end());
  return planUserView(writable, others, volumes);
}

/// Lets the node's users write the folder, as on Azure. A script needs this after `sudo -u` or
/// `su`, which change the real user.
void openToNodeUsers(const Descriptor& folder) {
  struct stat status{};
  if (folder && ::fstat(folder.get(), &status) == 0 && status.st_gid == 0 &&
      ::fchown(folder.get(), status.st_uid, nodeGroup) == 0) {
    ::fchmod(folder.get(), status.st_mode | S_IWGRP);
  }
}

/// Identifies the mounted folders, to detect one that was replaced: a mount keeps showing the old
/// folder.
std::vector<std::uint64_t> identitiesOf(const std::vector<MountPlan::Shown>& shown) {
  std::vector<std::uint64_t> identities;
  for (const MountPlan::Shown& one : shown) {
    struct stat status{};
    if (!one.mayFail) ::stat(one.source.c_str(), &status);
    identities.push_back(status.st_ino);
  }
  return identities;
}

std::filesystem::file_time_type lastChangeOfTemporaryFolder() {
  std::error_code missing;
  return std::filesystem::last_write_time("/tmp", missing);
}

/// Adds the nodes that the file lacks.
void nameHosts(const Descriptor& hosts, const scheduler::Ensemble& ensemble) {
  const StdioFile stream(hosts ? ::fdopen(::fcntl(hosts.get(), F_DUPFD_CLOEXEC, 0), "r") : nullptr);
  if (!stream) return;
  const std::string known = readToEnd(stream.get());
  std::string lines;
  for (const scheduler::NodeAddress& node : ensemble.nodes) {
    if (known.find(node.hostName) == std::string::npos)
      lines += fmt::format("{} {}\n", node.ip, node.hostName);
  }
  writeAll(hosts, lines);
}

}  // namespace

std::shared_ptr<const FileView> Machines::filesFor(const RunSite& site) {
  return filesOf(bootedFor(site));
}

std::shared_ptr<const FileView> Machines::filesIfUp(const std::string& disk) {
  const auto found = machines_.find(disk);
  if (found == machines_.end() || !supervisor_.isUp(found->second.number)) return nullptr;
  return filesOf(found->second);
}

void Machines::refreshIfDue(const RunSite& site) {
  const auto found = machines_.find(site.run.directory.disk);
  if (found == machines_.end()) return;
  Machine& machine = found->second;
  const auto now = std::chrono::steady_clock::now();
  if (!machine.activity.hasGrown() && now - machine.refreshed < supervisor::tick) return;
  machine.refreshed = now;
  supervisor_.refresh(machine.number);
}

void Machines::place(const RunSite& site, Launch& launch, const OwnMounts& volumes) {
  Machine& machine = bootedFor(site);
  if (!machine.isLayered && !volumes.empty() && whyReadOnly_.empty()) makeChangeable(machine);
  if (site.run.ensemble) {
    const std::string own = MachineFolder(site.diskPath).path() + '/' + MachineFolder::layerOf("/");
    const int flags = O_RDWR | O_APPEND | O_NONBLOCK;
    nameHosts(machine.isLayered ? filesOf(machine)->open("/etc/hosts", flags)
                                : FileView().open(own + "/etc/hosts", flags),
              *site.run.ensemble);
  }
  if (site.run.user.admin && abilities().hasManyUsers) {
    for (const std::string& path : {std::string("shared"), site.run.directory.path + "/wd"})
      openToNodeUsers(filesOf(machine)->open(site.rootPath() + '/' + path,
                                             O_RDONLY | O_DIRECTORY | O_NOFOLLOW));
  }
  launch.machine = machine.number;
  if (!machine.unsettlingRuns.empty()) machine.views.clear();
  std::erase_if(machine.unsettlingRuns,
                [&](scheduler::RunId run) { return !supervisor_.isRunning(run); });
  launch.view = site.run.user.admin && volumes.empty() ? 0 : viewFor(machine, site, volumes);
  if (mayChangeSystem(site) || site.run.user.admin || keepsLeftovers(site.run.kind))
    machine.unsettlingRuns.push_back(site.run.run);
}

void Machines::halt(const std::string& disk) {
  const auto entry = machines_.extract(disk);
  if (!entry) return;
  byLastUse_.erase(entry.mapped().lastUse);
  supervisor_.halt(entry.mapped().number);
}

Machines::Machine& Machines::bootedFor(const RunSite& site) {
  const std::string& disk = site.run.directory.disk;
  auto found = machines_.find(disk);
  // A cleaner of temporary files may have taken its folder.
  if (found == machines_.end() || !supervisor_.isUp(found->second.number) ||
      !MachineFolder(site.diskPath).isPrepared() || haltIfOutdated(found->second)) {
    halt(disk);
    haltIdleMachines();
    found = machines_.emplace(disk, boot(site)).first;
    found->second.lastUse = byLastUse_.insert(byLastUse_.end(), disk);
  }
  Machine& machine = found->second;
  byLastUse_.splice(byLastUse_.end(), byLastUse_, machine.lastUse);
  if (!machine.isLayered && mayChangeSystem(site) && whyReadOnly_.empty()) makeChangeable(machine);
  return machine;
}

bool Machines::haltIfOutdated(const Machine& machine) {
  const std::vector<std::uint64_t> now = identitiesOf(machine.spec.shown);
  const auto replaced = std::ranges::mismatch(now, machine.identities).in1;
  if (replaced == now.end()) {
    return !machine.overlaysTemporary &&
           machine.temporaryFolderAsOf != lastChangeOfTemporaryFolder() &&
           supervisor_.haltIfIdle(machine.number);
  }
  if (supervisor_.haltIfIdle(machine.number)) return true;
  throw LaunchError(fmt::format("The folder {} was replaced while the node was at work, so the "
                                "node still has the old one. Reboot the node.",
                                machine.spec.shown.at(replaced - now.begin()).source),
                    scheduler::LaunchFault::emulatorFailed);
}

Machines::Machine Machines::boot(const RunSite& site) {
  Machine machine{.spec = specFor(site),
                  .temporaryFolderAsOf = lastChangeOfTemporaryFolder(),
                  .activity = activity_};
  machine.identities = identitiesOf(machine.spec.shown);
  const MachineFolder folder(site.diskPath);
  folder.install(machine.spec.system, site.run);
  guardNamesInLayer(site, folder.path() + '/' + MachineFolder::layerOf("/"));
  folder.prepareBoot();
  try {
    machine.number = supervisor_.boot(site.run.node.hostName, planBoot(machine.spec, true));
  } catch (const MountError&) {
    // Not every file system can hold an overlay's changes.
    machine.overlaysTemporary = false;
    machine.number = supervisor_.boot(site.run.node.hostName, planBoot(machine.spec, false));
  }
  try {
    folder.unlockWorkFolders();
    // Another system needs layers too, since it may lack the mount points for the node's own
    // folders.
    const bool wantsLayers =
        folder.isChanged() || mayChangeSystem(site) || !machine.spec.system.empty();
    if (wantsLayers && makeChangeable(machine)) return machine;
    if (folder.isChanged()) {
      throw LaunchError(
          "The node has changes to its system, which cannot be shown here: " + whyReadOnly_ + '.',
          scheduler::LaunchFault::emulatorFailed);
    }
    supervisor_.makeView(machine.number, 0,
                         planAdminView(machine.spec, Layering::none, machine.overlaysTemporary));
    return machine;
  } catch (const std::runtime_error&) {
    supervisor_.halt(machine.number);
    throw;
  }
}

bool Machines::makeChangeable(Machine& machine) {
  const auto attempt = [&](Layering layering) {
    try {
      supervisor_.makeView(machine.number, 0,
                           planAdminView(machine.spec, layering, machine.overlaysTemporary));
      return std::string();
    } catch (const MountError& error) {
      // If a step after the system's own mount failed, a read-only system would fail there too.
      if (!error.isOfSystem) throw;
      return std::string(error.what());
    }
  };
  whyReadOnly_ =
      abilities().hasManyUsers ? attempt(Layering::kernel) : "fuse-overlayfs is not installed";
  if (!whyReadOnly_.empty() && !machine.spec.fuseProgram.empty()) {
    whyReadOnly_ = whyNoFuse();
    if (whyReadOnly_.empty()) whyReadOnly_ = attempt(Layering::fuse);
  }
  if (!whyReadOnly_.empty()) return false;
  const MachineFolder folder(machine.spec.diskPath);
  folder.unlockWorkFolders();
  folder.markChanged();
  machine.isLayered = true;
  machine.files.reset();
  machine.views.clear();
  return true;
}

std::uint32_t Machines::viewFor(Machine& machine, const RunSite& site, const OwnMounts& volumes) {
  const scheduler::StartProcess& run = site.run;
  std::string key = run.user.name + (run.user.admin ? "+" : "-");
  for (const std::string& directory : run.othersDirectories) key.append(1, '\0').append(directory);
  for (const auto& volume : volumes)
    key += fmt::format("{1}{0}{2}{0}{3}{0}", '\0', volume.source, volume.target, volume.readOnly);
  if (const auto found = machine.views.find(key); found != machine.views.end())
    return found->second;

  if (machine.views.size() + 1 == supervisor::viewsPerMachine) machine.views.clear();
  const auto view = static_cast<std::uint32_t>(machine.views.size() + 1);
  if (run.user.admin) {
    supervisor_.makeView(machine.number, view, planOwnMounts(volumes));
  } else {
    const unsigned user = site.userId();
    supervisor_.makeView(machine.number, view, planFor(site, *filesOf(machine), user, volumes),
                         idsWithRootAs(user, nodeGroup));
  }
  return machine.views[key] = view;
}

std::shared_ptr<const FileView> Machines::filesOf(Machine& machine) {
  // Only a weak pointer is kept, or each machine would cost the host program a descriptor.
  auto files = machine.files.lock();
  if (!files)
    machine.files = files = std::make_shared<const FileView>(supervisor_.filesOf(machine.number));
  return files;
}

void Machines::haltIdleMachines() {
  // Each boot tries to halt two machines, so the count falls again. A machine that is in use moves
  // to the back of the queue.
  for (int tries = 0; tries < 2 && machines_.size() >= usualMost; ++tries) {
    const auto oldest = machines_.find(byLastUse_.front());
    if (oldest->second.files.expired() && supervisor_.haltIfIdle(oldest->second.number)) {
      halt(std::string(oldest->first));
    } else {
      byLastUse_.splice(byLastUse_.end(), byLastUse_, byLastUse_.begin());
    }
  }
}

}  // namespace batchite::emulator
