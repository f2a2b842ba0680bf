#pragma once

#include "api/batch/call.hpp"
#include "api/batch/model/value.hpp"
#include "scheduler/records/pool.hpp"

namespace batchite::api::batch {

// `before` is the pool that is being changed, if any. While it keeps the name of its size, it keeps
// that size's cores whatever the options now say, and is not refused if the size is retired.

/// Returns the size that it names.
scheduler::VmSize checkPool(const CheckContext& context, const Value& pool,
                            const scheduler::PoolConfiguration* before);
scheduler::PoolSpec readPool(const CheckContext& context, Value& pool,
                             const scheduler::PoolConfiguration* before = nullptr);

/// Gives the notices of the size and image of a pool that exists already, and refuses nothing.
void noteMachine(Host& host, const scheduler::PoolConfiguration& pool);

void checkMetadata(const Value& metadata);

}  // namespace batchite::api::batch
