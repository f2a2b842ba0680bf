#pragma once

#include "emulator/nodes/commands/run_site.hpp"

namespace batchite::emulator {

/// Puts an `ssh` first on the `PATH` that reaches the task's nodes, and has a coordination
/// command's keeper serve it. Also sets what Open MPI needs when its nodes share one kernel.
void addRemoteShell(const RunSite& site, Launch& launch);

}  // namespace batchite::emulator
