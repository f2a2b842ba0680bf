#pragma once

#include <vector>

#include "emulator/nodes/commands/container_engine.hpp"
#include "emulator/nodes/commands/run_site.hpp"
#include "emulator/platform/mount_plan.hpp"

// Each of these takes a plan for the command alone, and throws `LaunchError` or
// `std::system_error`.

namespace batchite::emulator {

/// Turns the plan into calls of the engine: as Azure's node agent does, it creates a container with
/// the node's folders at their own paths, and starts it.
void runInContainer(const RunSite& site, const ContainerImage& image, Launch& plan);

/// Applies the run options to the command itself. Returns the volumes that its machine must mount.
std::vector<MountPlan::Shown> runWithoutContainer(const RunSite& site, const FileView& files,
                                                  Launch& plan);

}  // namespace batchite::emulator
