#pragma once

#include <vector>

#include "emulator/nodes/node_host.hpp"

namespace batchite::emulator {

/// Notices for the ways in which a command on that kind of node runs differently from Azure.
std::vector<Notice> noticesOfRun(const scheduler::StartProcess& run, scheduler::NodeKind kind,
                                 const ProcessHostSettings& settings);

}  // namespace batchite::emulator
