#include "emulator/engine/pacer.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>
#include <vector>

namespace batchite::emulator {
namespace {

// About a millisecond of work, between which requests are served.
constexpr std::size_t stepsPerSlice = 200;

}  // namespace

void Pacer::catchUp() {
  const Time time = clock_.now();
  Time nextDue = never;
  behind_ = false;
  const bool paused = shared_.durability.isPaused();
  for (const auto& [name, hosted] : accounts_.all()) {
    auto& timeline = hosted->records().timeline;
    if (paused) {
      timeline.moveTo(time);
      continue;
    }
    // A timer can open the way for a jump without changing any record.
    if (timeline.nextDue() <= time) skipper_.noteChange();
    if (!hosted->runUntil(time, stepsPerSlice)) behind_ = true;
    if (hosted->emptyOutbox()) skipper_.noteChange();
    nextDue = std::min(nextDue, timeline.nextDue());
  }
  waiters_.release();

  RealTime wake = behind_ ? RealTime::min() : clock_.whenItShows(nextDue);
  wake = std::min({wake, shared_.durability.review(), waiters_.nextLook()});
  if (skips_ && !paused) wake = std::min(wake, skipper_.nextLook());
  shared_.loop.wakeBy(wake, [this] { onAlarm(); });
}

void Pacer::onAlarm() {
  catchUp();
  if (!skips_ || behind_ || shared_.durability.isPaused()) return;
  std::vector<const scheduler::Account*> accounts;
  accounts.reserve(accounts_.all().size());
  for (const auto& [name, hosted] : accounts_.all()) accounts.push_back(&hosted->records());
  clock_.advance(skipper_.jump(accounts, shared_.log));
  catchUp();
}

void Pacer::advance(Duration by, std::function<void()> done) {
  clock_.advance(by);
  shared_.durability.noteAdvance();
  skipper_.noteWrite();
  // A fast clock can keep the accounts behind for good, though they have passed this time.
  const auto reached = [this, time = clock_.now(), resets = accounts_.resets()] {
    return resets != accounts_.resets() || !behind_ ||
           !accounts_.any([&](const scheduler::Account& account) { return account.now() <= time; });
  };
  hold({.condition = reached, .done = std::move(done)});
}

void Pacer::hold(Waiters::Wait wait) {
  const RealTime deadline = wait.deadline;
  waiters_.add(std::move(wait));
  shared_.loop.wakeBy(deadline, [this] { onAlarm(); });
}

}  // namespace batchite::emulator
