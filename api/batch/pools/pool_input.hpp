#pragma once

#include "api/batch/call.hpp"
#include "api/batch/model/value.hpp"
#include "scheduler/records/pool.hpp"

namespace batchite::api::batch {

// From validated bodies to the scheduler's pools.

/// For a new pool or an auto pool. Writes into `pool` the defaults that depend on other properties.
scheduler::PoolSpec readPool(const Call& call, Value& pool);
/// For all of a pool but its id and how it is sized.
scheduler::PoolConfiguration readPoolConfiguration(const Call& call, Value& pool);

void checkMetadata(const Value& metadata);

}  // namespace batchite::api::batch
