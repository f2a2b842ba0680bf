#pragma once

#include <functional>
#include <map>
#include <string>

#include "emulator/nodes/node_host.hpp"

namespace batchite::emulator {

using Environment = std::map<std::string, std::string, std::less<>>;

/// All the variables of a run on the disk at `diskPath`. Throws `LaunchError`.
Environment taskEnvironment(const ProcessHostSettings& settings, const scheduler::StartProcess& run,
                            const std::string& diskPath);

}  // namespace batchite::emulator
