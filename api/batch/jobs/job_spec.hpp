#pragma once

#include "api/batch/model/value.hpp"
#include "scheduler/records/schedule.hpp"

namespace batchite::api::batch {

// Each is given its body less the id, and the size of its auto pool if it has one.

scheduler::JobSpec toJobSpec(Value& job, const scheduler::VmSize& size);
scheduler::ScheduleSpec toScheduleSpec(Value schedule, const scheduler::VmSize& size);

/// Null if it has none.
const scheduler::PoolConfiguration* autoPoolOf(const scheduler::JobSpec& job);

}  // namespace batchite::api::batch
