#pragma once

#include "api/batch/call.hpp"
#include "api/batch/model/value.hpp"
#include "scheduler/records/schedule.hpp"

namespace batchite::api::batch {

// Each function takes the request's body without its id. `before` is the existing auto pool, if
// any; see `checkPool`.

scheduler::JobSpec readJob(const CheckContext& context, Value& job, bool inSchedule,
                           const scheduler::PoolConfiguration* before = nullptr);
scheduler::ScheduleSpec readSchedule(const CheckContext& context, Value schedule,
                                     const scheduler::PoolConfiguration* before = nullptr);

/// Refuses a change to a job's auto pool other than to `keepAlive`.
void checkAutoPoolChange(const scheduler::JobSpec& before, const scheduler::JobSpec& after,
                         Version version);

}  // namespace batchite::api::batch
