#pragma once

#include "api/batch/model/value.hpp"
#include "scheduler/records/schedule.hpp"

namespace batchite::api::batch {

// Each function takes the request's body without its id, and the VM size of its auto pool, if any.

scheduler::JobSpec toJobSpec(Value& job, const scheduler::VmSize& size);
scheduler::ScheduleSpec toScheduleSpec(Value schedule, const scheduler::VmSize& size);

/// Null if it has none.
const scheduler::PoolConfiguration* autoPoolOf(const scheduler::JobSpec& job);

}  // namespace batchite::api::batch
