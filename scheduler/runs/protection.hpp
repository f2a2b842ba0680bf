#pragma once

#include <algorithm>

#include "scheduler/account.hpp"

// Work can outlast the options under which it was queued, so it remembers how they protected this
// machine from it.

namespace batchite::scheduler {

inline Protection currentProtection(const Account& account) {
  return {account.settings.nodeKind(), !account.settings.simulateAdminStartTasks};
}

/// The stricter of `earlier` and the current protection, for work that is changed or that older
/// work creates.
inline Protection atLeast(const Account& account, Protection earlier) {
  const Protection now = currentProtection(account);
  return {std::max(now.nodes, earlier.nodes), now.runsAdminStartTask && earlier.runsAdminStartTask};
}

}  // namespace batchite::scheduler
