#pragma once

#include "api/batch/model/value.hpp"
#include "scheduler/records/pool.hpp"

namespace batchite::api::batch {

/// For a new pool or an auto pool. `size` is what its name stood for when the pool was checked.
scheduler::PoolSpec toPoolSpec(Value& pool, scheduler::VmSize size);
/// For all of a pool but its id and how it is sized.
scheduler::PoolConfiguration toPoolConfiguration(Value& pool, scheduler::VmSize size);

bool runsWindows(const Value& pool);
/// Whether an `imageReference` names an image by its id, and so is not for the marketplace.
bool isCustomImage(const Value& reference);

}  // namespace batchite::api::batch
