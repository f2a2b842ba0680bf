#include "scheduler/records/timers.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

namespace batchite::scheduler {

void Timeline::schedule(Timer& timer, Duration wait) {
  assert(wait >= Duration::zero());
  restore(timer, {after(now_, wait), lastOrder_ + 1, false});
}

void Timeline::scheduleDeadline(Timer& timer, Time time) {
  restore(timer, {std::max(time, now_), lastOrder_ + 1, true});
}

void Timeline::restore(Timer& timer, const Due& due) {
  timer.cancel();
  if (due.time == never && due.isDeadline) return;
  lastOrder_ = std::max(lastOrder_, due.order);
  timer.timeline_ = this;
  timer.entry_ = queue_.emplace(due, &timer);
  if (due.isDeadline) deadlines_.insert(due.time);
}

const Timer& Timeline::takeNext() {
  assert(nextDue() != never);
  Timer& timer = *queue_.begin()->second;
  moveTo(timer.due());
  timer.cancel();
  return timer;
}

void Timeline::moveTo(Time time) {
  now_ = std::max(now_, time);
}

void Timer::cancel() {
  if (!isSet()) return;
  if (const Due& due = entry_->first; due.isDeadline) {
    timeline_->deadlines_.erase(timeline_->deadlines_.find(due.time));
  }
  std::exchange(timeline_, nullptr)->queue_.erase(entry_);
}

}  // namespace batchite::scheduler
