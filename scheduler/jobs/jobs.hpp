#pragma once

#include <string>

#include "scheduler/account.hpp"
#include "scheduler/jobs/job_states.hpp"
#include "scheduler/jobs/stopping.hpp"

namespace batchite::scheduler {

// A job's life, from being added to being deleted.

Job& addJob(Account& account, const std::string& id, JobSpec spec);
void updateJob(Account& account, Job& job, JobSpec spec);
void applyBatchAiRules(Account& account, Job& job);
void enableJob(Account& account, Job& job);

// For the rest of the scheduler:

/// Starts the schedule's next job.
void addScheduledJob(Account& account, Schedule& schedule);
/// Refuses if the account may not have one more active job or schedule.
void requireJobQuota(const Account& account);
void limitWallClock(Account& account, Job& job);
/// Ends the job's transition, such as `disabling` or `terminating`.
void finishTransition(Account& account, Job& job);
/// Has the schedule look again at what is due, because one of its jobs has ended or gone.
void reviewScheduleSoon(Account& account, Schedule& schedule);

}  // namespace batchite::scheduler
