#pragma once

#include <vector>

#include "scheduler/account.hpp"

// What stands between a pool and more nodes at work.

namespace batchite::scheduler {

/// The timers that are set and that bring nodes nearer, but for the formula's regular runs.
std::vector<Timer*> arrivalTimers(Account& account, Pool& pool);
/// Makes one of those fire that much sooner.
void bringForward(Account& account, Pool& pool, Timer& timer, Duration by);
void setHurries(Account& account, Pool& pool, Hurries hurries);

/// For a pool that tasks wait for: ends those of its unobserved transitions that they need.
void endNeededTransitions(Account& account, Pool& pool);
/// For a new pool: ends its unobserved resize, if that has no node to bring.
void endEmptyResize(Account& account, Pool& pool);

}  // namespace batchite::scheduler
