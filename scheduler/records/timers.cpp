#include "scheduler/records/timers.hpp"

#include <algorithm>
#include <utility>

namespace batchite::scheduler {

void Timeline::schedule(Timer& timer, Duration wait, std::function<void()> action) {
  set(timer, after(now_, wait), false, std::move(action));
}

void Timeline::scheduleDeadline(Timer& timer, Time due, std::function<void()> action) {
  set(timer, std::max(due, now_), true, std::move(action));
}

void Timeline::set(Timer& timer, Time due, bool deadline, std::function<void()> action) {
  timer.cancel();
  if (due == never && deadline) return;
  timer.timeline_ = this;
  timer.entry_ = queue_.emplace(due, Entry{&timer, deadline, std::move(action)});
  if (deadline) deadlines_.insert(due);
}

void Timeline::rearm(Timer& timer, std::function<void()> action) {
  if (timer.timeline_ == this) timer.entry_->second.action = std::move(action);
}

void Timeline::fireNext() {
  auto& [due, entry] = *queue_.begin();
  moveTo(due);
  // The action may destroy its own timer.
  const std::function<void()> action = std::move(entry.action);
  entry.timer->cancel();
  action();
}

void Timeline::moveTo(Time time) {
  now_ = std::max(now_, time);
}

void Timer::cancel() {
  if (!isSet()) return;
  if (entry_->second.deadline) {
    timeline_->deadlines_.erase(timeline_->deadlines_.find(entry_->first));
  }
  std::exchange(timeline_, nullptr)->queue_.erase(entry_);
}

}  // namespace batchite::scheduler
