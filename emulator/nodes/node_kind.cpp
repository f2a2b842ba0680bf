#include "emulator/nodes/node_kind.hpp"

#include <algorithm>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "emulator/nodes/transfers/mounts.hpp"
#include "emulator/platform/abilities.hpp"

namespace batchite::emulator {
namespace {

using scheduler::NodeKind;

/// On a cluster, a job has its submitter's name and files. `sbatch` keeps its script in this
/// variable.
bool isClusterJob(const scheduler::StartProcess& run) {
  return std::ranges::any_of(run.userVariables, [](const NameValue& variable) {
    return variable.name == "BATCHITE_JOB_SCRIPT_0";
  });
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

std::vector<std::string> confinementOf(const RunSite& site) {
  std::vector<std::string> writable = site.settings.nodes.writable;
  writable.insert(writable.end(),
                  {site.diskPath, "/tmp", "/var/tmp", site.engineVariable("TMPDIR"), "/dev/shm",
                   "/dev/null", "/dev/zero", "/dev/full", "/dev/tty", "/dev/ptmx", "/dev/pts"});
  for (const scheduler::Mount& mount : site.run.mounts) {
    if (!mount.readOnly)
      writable.push_back(mountedFolder(site.settings.storage, mount, site.diskPath));
  }
  return writable;
}

}  // namespace batchite::emulator
