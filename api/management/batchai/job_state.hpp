#pragma once

#include "api/management/json.hpp"
#include "scheduler/account.hpp"

namespace batchite::api::management::batchai {

/// The preparation that failed before the task could start, if one did.
const scheduler::Execution* failedPreparation(const scheduler::Task& task);

/// A job's `executionState` with its time, and its `executionInfo`, as its task gives them.
Json describeExecution(const scheduler::Task& task);

}  // namespace batchite::api::management::batchai
