#pragma once

#include "api/batch/model/value.hpp"
#include "scheduler/records/task.hpp"

namespace batchite::api::batch {

// The `*_input` files hold the rules that tie one property of a request to another. Their `read`
// functions take a value that has passed its model, check these rules, and convert it.

/// `neighbour` is as for `toTaskSpec`.
scheduler::TaskSpec readTask(Value task, int jobRetries,
                             const scheduler::TaskSpec* neighbour = nullptr);
/// A start, job manager, preparation or release task, if there is one.
void checkSpecialTask(const Value& task);
void checkStartTask(const Value& task);

}  // namespace batchite::api::batch
