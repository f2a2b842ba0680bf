#pragma once

#include <cstddef>
#include <deque>
#include <functional>
#include <thread>
#include <utility>

#include "emulator/platform/activity_count.hpp"
#include "emulator/platform/event_loop.hpp"

namespace batchite::emulator {

/// Makes long answers a slice at a time, between the loop's other work. Only a few grow at once, so
/// that a crowd of requests does not hold a large answer each.
class SlicedWork {
 public:
  /// Returns whether there is more to do.
  using Slice = std::function<bool()>;

  SlicedWork(EventLoop& loop, ActivityCount activity)
      : loop_(loop), activity_(std::move(activity)) {}

  void add(Slice slice) {
    const bool wasIdle = begun_.empty();
    (begun_.size() < mostAtOnce ? begun_ : waiting_).push_back(std::move(slice));
    if (wasIdle) continueAfter(0);
  }

 private:
  static constexpr std::size_t mostAtOnce = 8;
  /// A short request takes several turns of the loop, and should wait for only one slice.
  static constexpr int turnsBetweenSlices = 6;

  void continueAfter(int turns) {
    loop_.post([this, turns] { turns > 0 ? continueAfter(turns - 1) : doSlice(); });
  }

  void doSlice() {
    // The system often wakes a local client on this thread's core, where it would wait for
    // milliseconds. Yielding at other times would only hand the core to a busy task.
    if (activity_.hasGrown()) std::this_thread::yield();
    bool hasMore = false;
    try {
      hasMore = begun_.front()();
    } catch (...) {
      goToNext(false);
      throw;
    }
    goToNext(hasMore);
  }

  void goToNext(bool hasMore) {
    if (hasMore) {
      begun_.push_back(std::move(begun_.front()));
    } else if (!waiting_.empty()) {
      begun_.push_back(std::move(waiting_.front()));
      waiting_.pop_front();
    }
    begun_.pop_front();
    if (!begun_.empty()) continueAfter(turnsBetweenSlices);
  }

  EventLoop& loop_;
  ActivityCount activity_;
  std::deque<Slice> begun_;
  std::deque<Slice> waiting_;
};

}  // namespace batchite::emulator
