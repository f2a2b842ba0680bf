#pragma once

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// The limit on real commands that run at once. Each kind has the whole limit to itself, because one
// kind waits for another: a task for its preparation, and all for their start task.

/// Starts the process and its wall clock or, if it is `limited` and its kind is at the limit, holds
/// both back.
void startOrHoldProcess(Account& account, StartProcess process, Duration maxWallClock,
                        bool limited);
/// Whether the limit is what keeps this run's command from starting.
bool isHeld(const Account& account, RunId id);
/// For a run that is over.
void leaveLane(Run& run, RunId id);
/// Starts those for which there is room now, oldest first.
void releaseHeldProcesses(Account& account);

}  // namespace batchite::scheduler
