#pragma once

#include <cstdint>
#include <functional>

#include "emulator/engine/hosted_accounts.hpp"
#include "emulator/engine/skipper.hpp"
#include "emulator/engine/stride.hpp"
#include "emulator/engine/waiters.hpp"

namespace batchite::emulator {

/// Keeps the accounts up with the clock, a slice at a time, and ends the waits that are then over.
class Pacer {
 public:
  Pacer(Clock& clock, HostedAccounts& accounts)
      : clock_(clock), accounts_(accounts), shared_(accounts.shared()) {}

  /// Does a slice of what is due, and arranges to be called again when there is more.
  void catchUp();
  /// Whether the last slice left something due.
  [[nodiscard]] bool isBehind() const { return behind_; }
  /// A client has changed something, and may be about to change more.
  void noteWrite() { skipper_.noteWrite(); }
  /// A client has read something. This ends the transitions that last only until a client looks.
  void observe();
  /// Calls `done` once all that fell due has happened, or nobody waits for that any more.
  void advance(Duration by, std::function<bool()> isAbandoned, std::function<void()> done);
  void hold(Waiters::Wait wait);
  /// As `hold`, for a client's wait. The client counts as looking for as long as it waits.
  void watch(Waiters::Wait wait);

 private:
  void onAlarm();
  void leapToClock();
  Stride& strideOf(const HostedAccount& hosted);

  Clock& clock_;
  HostedAccounts& accounts_;
  const Facilities& shared_;
  bool skips_ = shared_.options.clock == ClockKind::skip;
  Skipper skipper_;
  Waiters waiters_;
  ById<Stride> strides_;
  std::uint64_t resets_ = 0;  ///< `HostedAccounts::resets` when `strides_` was last emptied.
  int watchers_ = 0;
  int advances_ = 0;
  bool behind_ = false;
};

}  // namespace batchite::emulator
