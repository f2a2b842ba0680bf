#pragma once

#include <chrono>

#include "emulator/engine/hosted_account.hpp"

namespace batchite::emulator {

/// How one account follows the clock. Real processes cannot leap as the clock does, in an advance
/// or after the emulator was suspended, so this gives them real time.
class Stride {
 public:
  /// Call it as an advance begins. `reach` is the time that it leads to.
  void beginAdvance(const scheduler::Account& account, Time reach);
  /// Does a slice of what is due by the clock, and returns whether more is to be done at once.
  bool follow(HostedAccount& hosted, const Clock& clock, bool advancing);

  /// Whether the account's time stands still for its processes.
  [[nodiscard]] bool isHalted() const { return haltEnd_ != RealTime::max(); }
  /// When to call `follow` again, if nothing else happens.
  [[nodiscard]] RealTime nextStep(const scheduler::Account& account, const Clock& clock) const;

 private:
  bool run(HostedAccount& hosted, Time time, scheduler::AtProcess atProcess);
  void halt(scheduler::RunId after);
  bool endHalt(const scheduler::Account& account);
  void allowForLateness(HostedAccount& hosted, const Clock& clock, Time time);

  bool behind_ = false;
  scheduler::RunId lastRun_ = 0;
  RealTime lastLaunch_;
  std::chrono::milliseconds patience_{};
  RealTime haltEnd_ = RealTime::max();
  /// A halt lasts while any real run with a later id is running.
  scheduler::RunId awaitedAfter_ = 0;
  RealTime awaitsAllUntil_;  ///< Until this time, a halt waits for every real run.
  Time postponedUntil_ = Time::min();
};

}  // namespace batchite::emulator
