#pragma once

#include <string>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// A job's life, from being added to being deleted.

Job& addJob(Account& account, const std::string& id, JobSpec spec);
void updateJob(Account& account, Job& job, JobSpec spec);
/// With `taskCompletion`, running tasks are left to finish.
void disableJob(Account& account, Job& job, Deallocation option);
void enableJob(Account& account, Job& job);
/// With `force`, the job does not wait for its release tasks.
void terminateJob(Account& account, Job& job, std::string reason, bool force = false);
void deleteJob(Account& account, Job& job, bool force = false);

/// Refuses if the job has been told to end.
void requireLive(const Job& job);
void requireUndeleted(const Job& job);

// For the rest of the scheduler:

/// Starts the schedule's next job.
void addScheduledJob(Account& account, Schedule& schedule);
/// Refuses if the account may not have one more active job or schedule.
void requireJobQuota(const Account& account);
/// Draws the consequences of a change in the job's tasks or nodes.
void reviewJob(Account& account, Job& job);
void rearmJob(Account& account, Job& job);

}  // namespace batchite::scheduler
