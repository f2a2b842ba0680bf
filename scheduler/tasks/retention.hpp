#pragma once

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// How long a task's files stay on its node.

/// Whether the task ran, has completed, and is within its retention time.
bool isRetained(const Task& task);
/// Sets, or sets anew, the time at which a retained task's files go.
void keepFilesUntilRetentionEnds(Account& account, Task& task);
/// Ends a completed task's retention time, leaving the removal of its files to the caller.
void endRetention(Account& account, Task& task);
void removeTaskFiles(Account& account, const Task& task);

}  // namespace batchite::scheduler
