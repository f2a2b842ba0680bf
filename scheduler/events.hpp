#pragma once

#include <cstddef>
#include <limits>
#include <memory>

#include "scheduler/account.hpp"

// What happens to an account without a command: it opens, time passes, and processes end.

namespace batchite::scheduler {

std::unique_ptr<Account> openAccount(Settings settings, Time start);

/// Does all that falls due up to `time`, in order. A step fires one timer or places one task. After
/// `budget` steps it returns false, short of `time`, so that its caller can serve others in
/// between. It stops within an instant only if that alone has taken so many.
bool runUntil(Account& account, Time time,
              std::size_t budget = std::numeric_limits<std::size_t>::max());

/// The outside world's report. One about a run that was killed meanwhile is ignored.
void processEnded(Account& account, const ProcessEnded& ended);
void processProgressed(Account& account, const ProcessProgress& progress);

}  // namespace batchite::scheduler
