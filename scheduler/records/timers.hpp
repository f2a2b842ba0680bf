#pragma once

#include <cstdint>
#include <map>
#include <set>
#include <variant>

#include "base/time.hpp"

namespace batchite::scheduler {

struct Certificate;
struct Fault;
struct Job;
struct Node;
struct Pool;
struct Run;
struct Schedule;
struct SpecialRun;
struct Task;
class Timer;

/// What a timer is for. `events.cpp` says what each one does.
enum class Alarm : std::uint8_t {
  poolRemoval,
  resizeHold,
  resizeTimeout,
  firstEvaluation,
  evaluation,
  sample,
  activityPoint,
  nodeTransition,
  jobTransition,
  jobTimeLimit,
  jobAutoTermination,
  jobAge,
  taskStage,
  specialRetention,
  runEnd,
  runTimeLimit,
  scheduleReview,
  certificateRemoval,
  faultTurn,
  faultEnd,
};

/// When a timer fires. This is all that is stored of it.
struct Due {
  Time time = never;
  std::uint64_t order = 0;  ///< Timers that are due together fire in the order they were set.
  bool isDeadline = false;  ///< The user chose the time, so the skipping clock stops for it.

  bool operator<(const Due& other) const {
    return time != other.time ? time < other.time : order < other.order;
  }
};

/// The account's time, and what is due when.
class Timeline {
 public:
  using Queue = std::multimap<Due, Timer*>;

  explicit Timeline(Time start) : now_(start) {}

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] Time nextDue() const { return queue_.empty() ? never : queue_.begin()->first.time; }
  [[nodiscard]] bool isAnyDue() const { return nextDue() <= now_ && nextDue() != never; }
  [[nodiscard]] Time nextDeadline() const {
    return deadlines_.empty() ? never : *deadlines_.begin();
  }
  [[nodiscard]] const Queue& pending() const { return queue_; }

  // Each replaces the time that `timer` had. Nothing fires inside these calls.
  void schedule(Timer& timer, Duration wait);
  void scheduleDeadline(Timer& timer, Time time);
  /// Puts a stored timer back in its place.
  void restore(Timer& timer, const Due& due);

  /// Moves to the earliest timer, and returns it unset.
  const Timer& takeNext();
  /// Moves forwards. What it passes over is due at once.
  void moveTo(Time time);

 private:
  friend class Timer;

  Time now_;
  std::uint64_t lastOrder_ = 0;
  Queue queue_;
  std::multiset<Time> deadlines_;
};

/// A member of the record that it concerns, so it is cancelled when the record goes. Its alarm and
/// its record are fixed, so a restored record needs only the timer's `Due`.
class Timer {
 public:
  using Subject =
      std::variant<Certificate*, Fault*, Job*, Node*, Pool*, Run*, Schedule*, SpecialRun*, Task*>;

  Timer(Alarm alarm, Subject subject) : alarm_(alarm), subject_(subject) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  [[nodiscard]] Alarm alarm() const { return alarm_; }
  template <class Record>
  [[nodiscard]] Record& subject() const {
    return *std::get<Record*>(subject_);
  }

  [[nodiscard]] bool isSet() const { return timeline_ != nullptr; }
  [[nodiscard]] Due place() const { return isSet() ? entry_->first : Due{}; }
  [[nodiscard]] Time due() const { return place().time; }
  void cancel();

 private:
  friend class Timeline;

  Alarm alarm_;
  Subject subject_;
  Timeline* timeline_ = nullptr;
  Timeline::Queue::iterator entry_;
};

}  // namespace batchite::scheduler
