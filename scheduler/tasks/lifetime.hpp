#pragma once

#include "scheduler/account.hpp"

// What time alone does to a task.

namespace batchite::scheduler {

/// For a job that is as old as a task may get. From now on, its tasks time their own lives.
void ageJob(Account& account, Job& job);
/// Ends the wait for the task's pickup, its lifetime or its retention time, whichever it is in.
void endTaskStage(Account& account, Task& task);

}  // namespace batchite::scheduler
