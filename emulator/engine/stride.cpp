#include "emulator/engine/stride.hpp"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <utility>

#include "scheduler/events.hpp"

namespace batchite::emulator {
namespace {

using scheduler::AtProcess;
using std::chrono::milliseconds;
using std::chrono::steady_clock;

// About a millisecond of work, between which requests are served.
constexpr std::size_t stepsPerSlice = 200;

// How long an advance waits for the processes that it starts at one instant. The wait is halved
// each time it runs out, so that many turns of a command that never ends do not take long.
constexpr milliseconds fullPatience(5000);
constexpr milliseconds leastPatience(250);
// An advance first lets a process that has only just started run for this long.
constexpr milliseconds headStart(1000);
// The time allowed for a process's exit to be reported.
constexpr milliseconds reportTime(50);
constexpr milliseconds usualLateness(5);
constexpr milliseconds suspension(1000);

}  // namespace

void Stride::beginAdvance(const scheduler::Account& account, Time reach) {
  patience_ = fullPatience;
  if (!isHalted()) halt(account.lastRealRun);
  awaitsAllUntil_ = lastLaunch_ + headStart;
  if (account.timeline.nextDue() <= reach) {
    awaitsAllUntil_ = std::max(awaitsAllUntil_, steady_clock::now() + reportTime);
  }
}

bool Stride::follow(HostedAccount& hosted, const Clock& clock, bool advancing) {
  scheduler::Account& account = hosted.records();
  if (isHalted()) {
    if (!run(hosted, account.now(), AtProcess::goOn)) return true;
    if (advancing && !endHalt(account)) return false;
    haltEnd_ = RealTime::max();
  }
  const Time time = clock.now();
  if (!advancing) {
    if (!behind_) allowForLateness(hosted, clock, time);
    return !run(hosted, time, AtProcess::goOn);
  }
  scheduler::observe(account);
  const scheduler::RunId before = account.lastRealRun;
  const bool done = run(hosted, time, AtProcess::stop);
  if (account.lastRealRun != before) halt(before);
  return !done;
}

RealTime Stride::nextStep(const scheduler::Account& account, const Clock& clock) const {
  if (!isHalted()) return clock.whenItShows(account.timeline.nextDue());
  return steady_clock::now() < awaitsAllUntil_ ? awaitsAllUntil_ : haltEnd_;
}

bool Stride::run(HostedAccount& hosted, Time time, AtProcess atProcess) {
  behind_ = !hosted.runUntil(time, stepsPerSlice, atProcess);
  const scheduler::RunId latest = hosted.records().lastRealRun;
  if (std::exchange(lastRun_, latest) != latest) lastLaunch_ = steady_clock::now();
  return !behind_;
}

void Stride::halt(scheduler::RunId after) {
  awaitedAfter_ = after;
  haltEnd_ = steady_clock::now() + patience_;
}

bool Stride::endHalt(const scheduler::Account& account) {
  if (account.realRuns == 0) return true;
  const RealTime now = steady_clock::now();
  if (now < awaitsAllUntil_) return false;
  const auto isAwaited = [&](const auto& entry) {
    return entry.second.real && std::max(entry.first, entry.second.launchedAs) > awaitedAfter_;
  };
  if (std::ranges::none_of(account.runs, isAwaited)) return true;
  if (now < haltEnd_) return false;
  patience_ = std::max(patience_ / 2, leastPatience);
  return true;
}

/// A late timer means that the emulator was not running, so it has not heard of exits either. This
/// gives processes time to report before their limits end them.
void Stride::allowForLateness(HostedAccount& hosted, const Clock& clock, Time time) {
  scheduler::Account& account = hosted.records();
  const Time due = account.timeline.nextDue();
  if (due >= time || account.settings.simulateTasks) return;
  const auto lateness = steady_clock::now() - clock.whenItShows(due);
  const bool wasSuspended = lateness >= suspension;
  // Ordinary lateness must not put the same limit off for ever.
  if (account.realRuns > 0 &&
      (wasSuspended || (lateness > usualLateness && due > postponedUntil_))) {
    postponedUntil_ =
        time + clock.spanOf(std::clamp<RealTime::duration>(lateness, reportTime, suspension));
    scheduler::postponeLimits(account, time, postponedUntil_);
  }
  // Skip to the present, or work that fell due meanwhile might pass its time limit before it has
  // run.
  if (wasSuspended) account.timeline.moveTo(time);
}

}  // namespace batchite::emulator
