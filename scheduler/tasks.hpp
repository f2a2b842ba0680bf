#pragma once

#include <vector>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// A task's life, from being added to being deleted.

Task& addTask(Account& account, Job& job, TaskSpec spec);
void updateTask(Account& account, Task& task, const Constraints& constraints);
void terminateTask(Account& account, Task& task);
void reactivateTask(Account& account, Task& task);
void deleteTask(Account& account, Task& task);

/// Where the task's files are. Refuses if they cannot be read now.
Location taskFiles(const Task& task);

// For the rest of the scheduler:

void addManagerTask(Account& account, Job& job);
/// Gives a ready task its slots, and starts it unless a node must be prepared first.
void assignTask(Account& account, Task& task, const std::vector<Node*>& nodes);
/// Starts a placed task unless one of its nodes is still being prepared. Returns whether it did.
bool launchIfPrepared(Account& account, Task& task);
/// Does to placed tasks what the option says. Those still `preparing` always go back to the queue.
void evictTasks(Account& account, std::vector<Task*> tasks, Deallocation option);
/// Ends a completed task's retention time, leaving the removal of its files to the caller.
void endRetention(Account& account, Task& task);

}  // namespace batchite::scheduler
