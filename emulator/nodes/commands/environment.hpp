#pragma once

#include <string>
#include <string_view>

#include "emulator/nodes/commands/run_site.hpp"
#include "emulator/platform/launch.hpp"

namespace batchite::emulator {

/// All the variables of a run that knows its node's root as `root`. Throws `LaunchError`.
Environment taskEnvironment(const RunSite& site, const std::string& root);

/// Replaces each `$NAME` and `${NAME}` that `variables` has. Throws `LaunchError` past 128 KiB.
std::string expandVariables(std::string_view text, const Environment& variables);

}  // namespace batchite::emulator
