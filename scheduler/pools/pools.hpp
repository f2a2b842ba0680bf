#pragma once

#include <string>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// Creating, changing and deleting pools.

Pool& addPool(Account& account, const std::string& id, PoolSpec spec);
/// Nodes that exist get a new start task only when they next boot.
void updatePool(Account& account, Pool& pool, PoolConfiguration configuration);
void deletePool(Account& account, Pool& pool);

/// Refuses if the pool is being deleted.
void requireActive(const Pool& pool);

// For the rest of the scheduler:

/// Removes a pool that is being deleted once its nodes have gone.
void reviewDeletion(Account& account, Pool& pool);
void rearmDeletion(Account& account, Pool& pool);

}  // namespace batchite::scheduler
