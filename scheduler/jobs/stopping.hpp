#pragma once

#include <string>

#include "scheduler/account.hpp"

// Stopping a job's tasks, for a while or for good. A task's end can stop its job in turn, so this
// and `attempts` call each other.

namespace batchite::scheduler {

/// With `taskCompletion`, running tasks are left to finish.
void disableJob(Account& account, Job& job, Deallocation option);
/// With `force`, the job does not wait for its release tasks.
void terminateJob(Account& account, Job& job, std::string reason, bool force = false);
void deleteJob(Account& account, Job& job, bool force = false);

}  // namespace batchite::scheduler
