#pragma once

#include "base/json/writer.hpp"
#include "scheduler/account.hpp"

namespace batchite::api::management::batchai {

/// A job's `executionState` with its time, and its `executionInfo`, as its task gives them.
void writeExecution(JsonWriter& json, const scheduler::Task& task);

}  // namespace batchite::api::management::batchai
