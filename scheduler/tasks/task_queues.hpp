#pragma once

#include <string>
#include <string_view>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// A task's state, and the counts and queues of its job that follow from it.

void reportTask(Account& account, const Task& task, std::string_view event,
                std::string detail = {});
/// Counts the task in or out of its job's running counts.
void countTask(const Task& task, int sign);
void setTaskState(Account& account, Task& task, TaskState state, std::string detail = {});

/// Enqueues a new task once the service has noticed it.
void awaitPickup(Account& account, Task& task);
bool hasExpired(const Account& account, const Task& task);
/// Times the task's life, if its job is old enough for that to matter. Hardly any is.
void watchTaskAge(Account& account, Task& task);
/// Has an `active` task wait for its next dependency, or else for slots.
void enqueue(Account& account, Task& task);
/// Ends whatever wait the task is in.
void dequeue(Task& task);

}  // namespace batchite::scheduler
