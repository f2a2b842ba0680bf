#pragma once

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// An attempt at a multi-instance task: the coordination command on every node and then, if all
// succeed, the task's own command on the primary. Until then `Task::run` is an idle run.

/// For a task with a `coordination`.
void startInstances(Account& account, Task& task);
/// Starts the primary if this was the last to succeed. After a failure the caller ends the attempt.
void endCoordination(Account& account, const Instance& instance, const RunResult& result);
/// Kills the coordination commands, and what they left running.
void stopSubtasks(Account& account, Task& task);

}  // namespace batchite::scheduler
