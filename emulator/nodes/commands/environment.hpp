#pragma once

#include <string>
#include <string_view>

#include "emulator/nodes/node_host.hpp"
#include "emulator/platform/launch.hpp"

namespace batchite::emulator {

/// All the variables of a run on the disk at `diskPath`. Throws `LaunchError`.
Environment taskEnvironment(const ProcessHostSettings& settings, const scheduler::StartProcess& run,
                            const std::string& diskPath);

/// Replaces each `$NAME` and `${NAME}` that `variables` has. Throws `LaunchError` past 128 KiB.
std::string expandVariables(std::string_view text, const Environment& variables);

}  // namespace batchite::emulator
