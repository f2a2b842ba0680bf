#pragma once

#include "api/batch/call.hpp"
#include "api/batch/model/value.hpp"
#include "scheduler/records/schedule.hpp"

namespace batchite::api::batch {

// From validated bodies, less their ids, to the scheduler's jobs and schedules.

/// Writes into `job` the defaults that depend on other properties.
scheduler::JobSpec readJob(const Call& call, Value& job, bool inSchedule);
scheduler::ScheduleSpec readSchedule(const Call& call, Value schedule);

/// Refuses a change to a job's auto pool other than to `keepAlive`.
void checkAutoPoolChange(const scheduler::JobSpec& before, const scheduler::JobSpec& after,
                         Version version);

}  // namespace batchite::api::batch
