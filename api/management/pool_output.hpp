#pragma once

#include <vector>

#include "api/management/answers.hpp"
#include "api/management/batch_accounts.hpp"
#include "scheduler/records/pool.hpp"

namespace batchite::api::management {

Description describePool(const Call& call, const scheduler::Pool& pool);
/// What a list of pools can be filtered by.
std::vector<batch::FilterProperty> poolFilters();

}  // namespace batchite::api::management
