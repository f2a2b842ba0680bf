#pragma once

#include "scheduler/account.hpp"

// How a node that is not online boots, or leaves its pool.

namespace batchite::scheduler {

/// What follows once the node has spent its time in its state.
void leaveState(Account& account, Node& node);
/// Its packages, mounts and images are ready, or have failed.
void endSetup(Account& account, Node& node, const RunResult& result);

}  // namespace batchite::scheduler
