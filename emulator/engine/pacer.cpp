#include "emulator/engine/pacer.hpp"

#include <algorithm>
#include <chrono>
#include <utility>

#include "scheduler/events.hpp"
#include "scheduler/skipping.hpp"

namespace batchite::emulator {

Stride& Pacer::strideOf(const HostedAccount& hosted) {
  if (std::exchange(resets_, accounts_.resets()) != accounts_.resets()) strides_.clear();
  return strides_[hosted.name()];
}

void Pacer::catchUp() {
  RealTime wake = RealTime::max();
  behind_ = false;
  const bool paused = shared_.durability.isPaused();
  for (const auto& [name, hosted] : accounts_.all()) {
    scheduler::Account& account = hosted->records();
    Stride& stride = strideOf(*hosted);
    if (paused) {
      account.timeline.moveTo(clock_.now());
      stride = {};
      continue;
    }
    if (watchers_ > 0) scheduler::observe(account);
    const std::uint64_t revision = hosted->revision();
    if (stride.follow(*hosted, clock_, advances_ > 0)) behind_ = true;
    hosted->emptyOutbox();
    if (hosted->revision() != revision) skipper_.noteChange();
    wake = std::min(wake, stride.nextStep(account, clock_));
  }
  waiters_.release();

  if (behind_) wake = RealTime::min();
  wake = std::min({wake, shared_.durability.review(), waiters_.nextLook()});
  if (skips_ && !paused) wake = std::min(wake, skipper_.nextLook());
  shared_.loop.wakeBy(wake, [this] { onAlarm(); });
}

void Pacer::onAlarm() {
  catchUp();
  if (!skips_ || behind_ || shared_.durability.isPaused() ||
      std::chrono::steady_clock::now() < skipper_.nextLook()) {
    return;
  }
  bool hurried = false;
  for (const auto& [name, hosted] : accounts_.all()) {
    hurried = scheduler::hurryPools(hosted->records()) || hurried;
  }
  skipper_.noteLook(hurried);
  catchUp();
}

void Pacer::observe() {
  for (const auto& [name, hosted] : accounts_.all()) scheduler::observe(hosted->records());
  catchUp();
}

void Pacer::advance(Duration by, std::function<bool()> isAbandoned, std::function<void()> done) {
  clock_.advance(by);
  shared_.durability.noteAdvance();
  skipper_.noteWrite();
  const Time time = clock_.now();
  for (const auto& [name, hosted] : accounts_.all()) {
    strideOf(*hosted).beginAdvance(hosted->records(), time);
  }
  // A fast clock can keep the accounts behind for good, so being past `time` is enough.
  const auto hasArrived = [this, time](const auto& entry) {
    return !strideOf(*entry.second).isHalted() &&
           (!behind_ || entry.second->records().now() > time);
  };
  const auto reached = [this, hasArrived, resets = accounts_.resets()] {
    return resets != accounts_.resets() || std::ranges::all_of(accounts_.all(), hasArrived);
  };
  ++advances_;
  watch({.condition = reached,
         .isAbandoned = std::move(isAbandoned),
         .done = [this, reached, done = std::move(done)] {
           if (--advances_ == 0 && !reached()) leapToClock();
           done();
         }});
}

/// The clock cannot go back, so an abandoned advance jumps to its end. What was still due happens
/// once.
void Pacer::leapToClock() {
  for (const auto& [name, hosted] : accounts_.all()) {
    hosted->records().timeline.moveTo(clock_.now());
  }
  strides_.clear();
  behind_ = true;
  shared_.log.write(LogLevel::warning, clock_.now(),
                    "an advance was abandoned, so what was still due in it happens only once");
}

void Pacer::watch(Waiters::Wait wait) {
  ++watchers_;
  wait.done = [this, done = std::move(wait.done)] {
    --watchers_;
    done();
  };
  hold(std::move(wait));
}

void Pacer::hold(Waiters::Wait wait) {
  const RealTime deadline = wait.deadline;
  waiters_.add(std::move(wait));
  shared_.loop.wakeBy(deadline, [this] { onAlarm(); });
}

}  // namespace batchite::emulator
