#pragma once

#include <functional>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// An attempt at a multi-instance task: the coordination command on every node and then, if all
// succeed, the task's own command on the primary. Until then `Task::run` is an idle run.

/// For a task with a `coordination`. `onEnd` is called as by `startRun`.
void startInstances(Account& account, Task& task, const std::function<void(RunResult)>& onEnd);
/// Kills the coordination commands, and what they left running.
void stopSubtasks(Account& account, Task& task);

NodeAddress addressOf(const Node& node);
void addEnsembleVariables(NameValues& variables, const Ensemble& ensemble, const Node& node);

}  // namespace batchite::scheduler
