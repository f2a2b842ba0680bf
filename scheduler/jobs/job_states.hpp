#pragma once

#include <string>

#include "scheduler/account.hpp"

// A job's state, and the timers and offers that follow from it.

namespace batchite::scheduler {

/// Refuses if the job has been told to end.
void requireLive(const Job& job);
void requireUndeleted(const Job& job);

// For the rest of the scheduler:

void setJobState(Account& account, Job& job, JobState state, std::string detail = {});
/// Updates what depends on the job's tasks or nodes, after either has changed.
void reviewJob(Account& account, Job& job);

}  // namespace batchite::scheduler
