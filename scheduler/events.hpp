#pragma once

#include <cstddef>
#include <cstdint>
#include <limits>
#include <memory>

#include "scheduler/account.hpp"

// What happens to an account without a command: it opens, time passes, and processes end.

namespace batchite::scheduler {

std::unique_ptr<Account> openAccount(Settings settings, Time start);

/// With `stop`, `runUntil` also returns false after an instant in which it started a real process.
enum class AtProcess : std::uint8_t { goOn, stop };

/// Does all that falls due up to `time`, in order. A step fires one timer or places one task. After
/// `budget` steps it returns false, short of `time`, so that its caller can serve others in
/// between. It stops within an instant only if that alone has taken so many.
bool runUntil(Account& account, Time time,
              std::size_t budget = std::numeric_limits<std::size_t>::max(),
              AtProcess atProcess = AtProcess::goOn);

/// A client is looking. Transitions that last only until then are due at once, until `runUntil`
/// next reaches its target time.
void observe(Account& account);

/// Puts off, until `until`, each time limit that would end a real process by `time`.
void postponeLimits(Account& account, Time time, Time until);

/// The outside world's report. One about a run that was killed meanwhile is ignored.
void processEnded(Account& account, const ProcessEnded& ended);
void processProgressed(Account& account, const ProcessProgress& progress);

}  // namespace batchite::scheduler
