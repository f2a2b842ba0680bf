#pragma once

#include "scheduler/account.hpp"

// Start, job preparation and job release tasks, with their retries.

namespace batchite::scheduler {

/// Starts it, and records it in `state`. `job` is null for a start task.
void runSpecialTask(Account& account, RunKind kind, Node& node, Job* job, SpecialRun& state);
/// Starts the next attempt if one is allowed. Returns whether the task is over instead.
bool endSpecialAttempt(Account& account, SpecialRun& state, const RunResult& result);
/// Ends it as a failure if it is still running.
void killSpecialTask(Account& account, SpecialRun& state);

/// Sets the time at which an ended preparation or release task loses its files.
void keepSpecialFiles(Account& account, SpecialRun& state);
void removeSpecialFiles(Account& account, SpecialRun& state);

}  // namespace batchite::scheduler
