#include "emulator/nodes/node_kind.hpp"

#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "api/auth/tokens.hpp"
#include "api/partitions/cluster_commands.hpp"
#include "api/partitions/partition.hpp"
#include "emulator/nodes/disks/layout.hpp"
#include "emulator/nodes/transfers/mounts.hpp"
#include "emulator/platform/abilities.hpp"
#include "emulator/platform/own_program.hpp"

namespace batchite::emulator {
namespace {

using scheduler::NodeKind;

bool inClusterJob(const scheduler::StartProcess& run) {
  return std::ranges::any_of(run.serviceVariables, [](const NameValue& variable) {
    return variable.name == "AZ_BATCH_JOB_ID" && variable.value.starts_with(api::batchIdPrefix);
  });
}

/// On a cluster, a job has its submitter's name and files. Both the job's id and the command line
/// must be what `sbatch` writes, so no other task gets those rights by accident.
bool isClusterJob(const scheduler::StartProcess& run) {
  const bool prepares =
      run.kind == scheduler::RunKind::preparation && run.commandLine == api::preparationCommandLine;
  return (prepares || !api::clusterCommandOf(run.commandLine).empty()) && inClusterJob(run);
}

/// Landlock cannot exclude a folder from one that it allows. So this allows everything beside each
/// read-only folder instead.
void addAround(const std::string& place, const std::vector<std::string>& readOnly,
               std::vector<std::string>& places) {
  if (place.empty()) return;
  if (std::ranges::none_of(readOnly,
                           [&](const std::string& folder) { return liesIn(folder, place); })) {
    std::error_code missing;
    places.push_back(std::filesystem::weakly_canonical(place, missing));
  } else if (std::ranges::find(readOnly, place) == readOnly.end()) {
    std::error_code unlisted;
    for (const auto& entry : std::filesystem::directory_iterator(place, unlisted)) {
      if (!entry.is_symlink(unlisted)) addAround(entry.path(), readOnly, places);
    }
  }
}

}  // namespace

NodeKind usualKind(const NodeOptions& options) {
  if (options.kind) return *options.kind;
  return abilities().noMachines.empty() ? NodeKind::machine : NodeKind::confined;
}

NodeKind kindFor(const scheduler::StartProcess& run, const NodeOptions& options) {
  if (isClusterJob(run)) return NodeKind::host;
  const NodeKind kind = std::max(usualKind(options), run.queuedUnder);
  if (kind == NodeKind::host) return kind;
  const bool wantsMachine = kind == NodeKind::machine;
  const std::string& obstacle = wantsMachine ? abilities().noMachines : abilities().noConfinement;
  if (obstacle.empty()) return kind;
  const char* cure =
      kind > usualKind(options)
          ? "It was queued for such a node. To run it on another kind, delete it and add it again."
          : "With `--nodes host`, tasks run with your own rights.";
  throw LaunchError(fmt::format("The task cannot have a {} node, because {}. {} `batchite doctor` "
                                "says what this machine allows.",
                                wantsMachine ? "machine" : "confined", obstacle, cure),
                    scheduler::LaunchFault::emulatorFailed);
}

void equipClusterRun(scheduler::StartProcess& run) {
  const std::string_view command = api::clusterCommandOf(run.commandLine);
  if (command.empty() || !inClusterJob(run)) return;
  run.tokenForJob = api::identity::everyJob;
  // A stored job names the program that submitted it, which may be older or gone.
  if (const std::filesystem::path own = ownProgram(); own.filename() == "batchite")
    run.commandLine = api::clusterCommandLine(own, command);
}

std::vector<std::string> confinementOf(const RunSite& site) {
  std::vector<std::string> writable = site.settings.nodes.writable;
  writable.insert(writable.end(),
                  {site.diskPath, "/tmp", "/var/tmp", site.engineVariable("TMPDIR"), "/dev/shm",
                   "/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts"});
  std::vector<std::string> readOnly;
  for (const scheduler::Mount& mount : site.run.mounts) {
    const std::string folder = mountedFolder(site.settings.storage, mount, site.diskPath);
    if (!mount.readOnly) writable.push_back(folder);
    if (mount.readOnly && site.settings.storage.mounts.contains(mount.path))
      readOnly.push_back(folder);
  }
  std::vector<std::string> places;
  for (const std::string& place : writable) addAround(place, readOnly, places);
  return places;
}

void confine(const RunSite& site, Launch& launch) {
  const std::vector<std::string>& places = launch.confinedTo.value();
  if (std::ranges::find(places, "/tmp") == places.end())
    launch.variables.try_emplace("TMPDIR", site.makeFolder("volatile/tmp"));

  // Landlock does not stop a command from asking one of this machine's daemons to change it.
  for (const char* name : {"DOCKER_HOST", "CONTAINER_HOST"})
    launch.variables.try_emplace(name, "unix:///not-on-a-confined-node");
  launch.variables.try_emplace("DBUS_SYSTEM_BUS_ADDRESS", "unix:path=/not-on-a-confined-node");
}

}  // namespace batchite::emulator
