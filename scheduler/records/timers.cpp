#include "scheduler/records/timers.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

namespace batchite::scheduler {

void Timeline::schedule(Timer& timer, Duration wait) {
  assert(wait >= Duration::zero());
  restore(timer, {after(now_, wait), lastOrder_ + 1, false});
}

void Timeline::scheduleYielding(Timer& timer, Duration wait) {
  restore(timer, {after(now_, wait), lastOrder_ + 1, true});
}

void Timeline::scheduleDeadline(Timer& timer, Time time) {
  timer.cancel();
  if (time != never) restore(timer, {std::max(time, now_), lastOrder_ + 1, false});
}

void Timeline::restore(Timer& timer, const Due& due) {
  timer.cancel();
  lastOrder_ = std::max(lastOrder_, due.order);
  timer.timeline_ = this;
  timer.time_ = due.time;
  timer.order_ = due.order != 0 ? static_cast<std::int64_t>(due.order) : ++lastUnordered_;
  timer.yields_ = due.yields;
  queue_.insert(&timer);
  if (due.yields) yielding_.insert(&timer);
}

const Timer& Timeline::takeNext() {
  assert(nextDue() != never);
  const bool early = isAnyDue() && !isAnyOnTime();
  Timer& timer = **(early ? yielding_ : queue_).begin();
  if (!early) moveTo(timer.due());
  timer.cancel();
  return timer;
}

void Timeline::moveTo(Time time) {
  now_ = std::max(now_, time);
}

void Timer::cancel() {
  if (!isSet()) return;
  if (yields_) timeline_->yielding_.erase(this);
  std::exchange(timeline_, nullptr)->queue_.erase(this);
}

}  // namespace batchite::scheduler
