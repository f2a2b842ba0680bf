#pragma once

#include <vector>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// A task's time on its nodes, from being placed to completing or going back to the queue.

/// Gives a ready task its slots, and starts it unless a node must be prepared first.
void assignTask(Account& account, Task& task, const std::vector<Node*>& nodes);
/// Starts the job's tasks that waited on this node, or requeues them if its preparation failed.
void endPreparation(Account& account, Job& job, Node& node);
/// Retries or completes a task whose run has ended.
void endAttempt(Account& account, Task& task, const RunResult& result);
/// Completes the task wherever it is, and then does what its exit conditions say.
void completeTask(Account& account, Task& task, const RunResult& result);
/// Does to placed tasks what the option says. Those still `preparing` always go back to the queue.
void evictTasks(Account& account, std::vector<Task*> tasks, Deallocation option);

/// Takes the task out of its queue or off its nodes. The caller then gives it a new state, and
/// passes the nodes that this returns to `reviewAround`.
std::vector<Node*> withdraw(Account& account, Task& task);
void reviewAround(Account& account, Job& job, const std::vector<Node*>& nodes);

}  // namespace batchite::scheduler
