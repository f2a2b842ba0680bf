#pragma once

#include "api/management/json.hpp"
#include "scheduler/account.hpp"

namespace batchite::api::management::batchai {

/// A job's `executionState` with its time, and its `executionInfo`, as its task gives them.
Json describeExecution(const scheduler::Task& task);

}  // namespace batchite::api::management::batchai
