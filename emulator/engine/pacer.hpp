#pragma once

#include <functional>

#include "emulator/engine/hosted_accounts.hpp"
#include "emulator/engine/skipper.hpp"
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
  /// Calls `done` once all that fell due has happened.
  void advance(Duration by, std::function<void()> done);
  void hold(Waiters::Wait wait);

 private:
  void onAlarm();

  Clock& clock_;
  HostedAccounts& accounts_;
  const Facilities& shared_;
  bool skips_ = shared_.options.clock == ClockKind::skip;
  Skipper skipper_;
  Waiters waiters_;
  bool behind_ = false;
};

}  // namespace batchite::emulator
