#pragma once

#include <chrono>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// A task that is unfinished at the end of its life is stopped, and left in the state that it had.
// Hardly any job gets that old, so its tasks have no timers for this until it does.

inline constexpr Duration taskLifetime = std::chrono::days(180);

bool hasExpired(const Account& account, const Task& task);
/// Call after any change to whether the job is live or has unfinished tasks.
void watchJobAge(Account& account, Job& job);
/// Call when the task has been picked up or reactivated.
void watchTaskAge(Account& account, Task& task);

}  // namespace batchite::scheduler
