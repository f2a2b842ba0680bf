#pragma once

#include <string>

#include "scheduler/account.hpp"
#include "scheduler/pools/resize.hpp"

namespace batchite::scheduler {

// Creating, changing and deleting pools.

Pool& addPool(Account& account, const std::string& id, PoolSpec spec);
/// Nodes that exist get a new start task only when they next boot.
void updatePool(Account& account, Pool& pool, PoolConfiguration configuration);
/// Changes the configuration and the sizing together, as the management plane does.
void reshapePool(Account& account, Pool& pool, PoolSpec spec, Deallocation option);
void deletePool(Account& account, Pool& pool);

// For the rest of the scheduler:

void removePool(Account& account, Pool& pool);

}  // namespace batchite::scheduler
