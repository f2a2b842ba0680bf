#pragma once

#include <cstddef>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// Deciding which task runs on which node. Nodes offer their free slots and jobs their ready tasks
// as these change, so that placing one task never scans the others.

/// Call after any change to whether the node can take a task.
void offerSlots(Account& account, Node& node);
/// Call after any change to whether the job has a task to start or to give up.
void offerTasks(Account& account, Job& job);

/// Enters a live job in its pool's backlog.
void enlistJob(Account& account, Job& job);
/// Takes it out, as it must be while its pool or priority changes.
void delistJob(Account& account, Job& job);

/// Starts every task that can start, in the pools where something was offered. Stops after `most`,
/// and returns how many it placed.
std::size_t placeTasks(Account& account, std::size_t most);

}  // namespace batchite::scheduler
