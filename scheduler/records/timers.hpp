#pragma once

#include <functional>
#include <map>
#include <set>

#include "base/time.hpp"

namespace batchite::scheduler {

class Timer;

/// The account's time, and what is due when. Timers due together fire in the order they were set.
class Timeline {
 public:
  explicit Timeline(Time start) : now_(start) {}

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] Time nextDue() const { return queue_.empty() ? never : queue_.begin()->first; }
  [[nodiscard]] bool isAnyDue() const { return nextDue() <= now_ && nextDue() != never; }
  [[nodiscard]] Time nextDeadline() const {
    return deadlines_.empty() ? never : *deadlines_.begin();
  }

  /// Replaces what `timer` was set to do. The action never runs inside this call.
  void schedule(Timer& timer, Duration wait, std::function<void()> action);
  /// The same, for a time that the user chose, which the skipping clock must not jump over.
  void scheduleDeadline(Timer& timer, Time due, std::function<void()> action);

  /// Gives a timer that was restored with only its time its action. One that is not set stays so.
  void rearm(Timer& timer, std::function<void()> action);

  /// Moves to the earliest timer and runs it.
  void fireNext();
  /// Moves forwards. What it passes over is due at once.
  void moveTo(Time time);

 private:
  friend class Timer;
  struct Entry {
    Timer* timer;
    bool deadline;
    std::function<void()> action;
  };
  using Queue = std::multimap<Time, Entry>;

  void set(Timer& timer, Time due, bool deadline, std::function<void()> action);

  Time now_;
  Queue queue_;
  std::multiset<Time> deadlines_;
};

/// A member of the record that its action concerns: when the record goes, so does the action.
class Timer {
 public:
  Timer() = default;
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  [[nodiscard]] bool isSet() const { return timeline_ != nullptr; }
  [[nodiscard]] Time due() const { return isSet() ? entry_->first : never; }
  [[nodiscard]] bool isDeadline() const { return isSet() && entry_->second.deadline; }
  void cancel();

 private:
  friend class Timeline;
  Timeline* timeline_ = nullptr;
  Timeline::Queue::iterator entry_;
};

}  // namespace batchite::scheduler
