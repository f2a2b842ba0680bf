#pragma once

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

}  // namespace batchite::scheduler
