#pragma once

#include <cstdint>

#include "scheduler/account.hpp"

// Nodes offer their free slots, and jobs their ready tasks, as these change. So placing one task
// never scans the others.

namespace batchite::scheduler {

/// Call after any change to whether the node can take a task.
void offerSlots(Account& account, Node& node);
/// Call after any change to whether the job has a task to start or to give up.
void offerTasks(Account& account, Job& job);
/// Call for a new pool, and after any change to which tasks it could ever run.
void offerBacklog(Account& account, const Pool& pool);

/// Moves a live job within the queue for slots. The lowest turn goes first.
void setTurn(Account& account, Job& job, std::uint64_t turn);

/// Enters a live job in its pool's backlog.
void enlistJob(Account& account, Job& job);
/// Takes it out, as it must be while its pool or priority changes.
void delistJob(Account& account, Job& job);

}  // namespace batchite::scheduler
