#pragma once

#include <optional>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// Pools that are made for a job or a schedule, and go with it.

/// Sets the pool id of a job with an auto pool, creating the pool unless its schedule has one.
/// Returns why that failed, which fails the job and not the request.
std::optional<Problem> acquireAutoPool(Account& account, Job& job);

/// Deletes the auto pool that lives as long as this owner, unless it is to be kept.
void releaseAutoPool(Account& account, const Job& job);
void releaseAutoPool(Account& account, Schedule& schedule);

}  // namespace batchite::scheduler
