#pragma once

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// Measuring a pool's load, for its formula and for reports.

/// The service variables now, with the values that the user has set in place of the measured ones.
autoscale::Readings readMetrics(const Account& account, const Pool& pool);

/// Call after any change to the pool's nodes, target or tasks. It adds a point to its activity
/// soon.
void noteActivity(Account& account, Pool& pool);
void addActivityPoint(Account& account, Pool& pool);
void addActivityPoint(Account& account, Pool& pool, const Activity::Point& point);
/// The point that would be added now.
Activity::Point currentPoint(const Account& account, const Pool& pool);

}  // namespace batchite::scheduler
