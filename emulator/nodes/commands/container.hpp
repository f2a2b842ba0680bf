#pragma once

#include "emulator/nodes/commands/run_site.hpp"

namespace batchite::emulator {

/// Turns the plan into calls of `docker` or `podman`: as Azure's node agent does, it pulls the
/// image, creates a container with the node's folders at their own paths, and starts it.
void runInContainer(const RunSite& site, Launch& plan);

/// Of this process's environment, what tells those programs which engine to use and how.
NameValues containerEngineVariables();

}  // namespace batchite::emulator
