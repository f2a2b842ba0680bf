#pragma once

#include <string>
#include <vector>

#include "emulator/config/node_options.hpp"
#include "emulator/nodes/commands/run_site.hpp"

// Which kind of node a run gets.

namespace batchite::emulator {

/// The kind that the options name, or else the best that this machine allows. If it allows neither
/// protected kind, this gives `confined`, which `kindFor` then refuses.
scheduler::NodeKind usualKind(const NodeOptions& options);

/// Throws `LaunchError`, with the cures, if the run cannot have the protection that it needs.
scheduler::NodeKind kindFor(const scheduler::StartProcess& run, const NodeOptions& options);

/// A Slurm job holds no credential, so its runs get a token for the account that runs them. Other
/// runs are left as they are.
void equipClusterRun(scheduler::StartProcess& run);

/// All that a confined run may write.
std::vector<std::string> confinementOf(const RunSite& site);
/// Sets the variables of a launch that has those places.
void confine(const RunSite& site, Launch& launch);

}  // namespace batchite::emulator
