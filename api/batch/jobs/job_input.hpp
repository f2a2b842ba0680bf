#pragma once

#include "api/batch/call.hpp"
#include "api/batch/model/value.hpp"
#include "scheduler/records/schedule.hpp"

namespace batchite::api::batch {

// Each is given its body less the id. `before` is the auto pool so far, as for `checkPool`.

scheduler::JobSpec readJob(const CheckContext& context, Value& job, bool inSchedule,
                           const scheduler::PoolConfiguration* before = nullptr);
scheduler::ScheduleSpec readSchedule(const CheckContext& context, Value schedule,
                                     const scheduler::PoolConfiguration* before = nullptr);

/// Refuses a change to a job's auto pool other than to `keepAlive`.
void checkAutoPoolChange(const scheduler::JobSpec& before, const scheduler::JobSpec& after,
                         Version version);

}  // namespace batchite::api::batch
