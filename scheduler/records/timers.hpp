#pragma once

#include <algorithm>
#include <cassert>
#include <cstdint>
#include <functional>
#include <variant>

#include "base/compact/block_set.hpp"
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
class Timeline;

/// What a timer is for. `events.cpp` says what each one does.
enum class Alarm : std::uint8_t {
  poolRemoval,
  resizeHold,
  resizeTimeout,
  spotSearch,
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
  bool yields = false;      ///< It fires early, as soon as a client looks at the state.

  bool operator<(const Due& other) const {
    return time != other.time ? time < other.time : order < other.order;
  }
};

/// A member of the record that it concerns, so it is cancelled when the record goes. Its alarm and
/// its record are fixed, so a restored record needs only the timer's `Due`. Every task has one, so
/// it is packed tightly.
class Timer {
 public:
  using Subject =
      std::variant<Certificate*, Fault*, Job*, Node*, Pool*, Run*, Schedule*, SpecialRun*, Task*>;

  struct FiringOrder {
    bool operator()(const Timer* left, const Timer* right) const {
      if (left->time_ != right->time_) return left->time_ < right->time_;
      if (left->order_ != right->order_) return left->order_ < right->order_;
      // Only rows that were copied by hand have the same order.
      return std::less<>()(left, right);
    }
  };

  template <class Record>
  Timer(Alarm alarm, Record* subject)
      : subject_(subject), subjectType_(typeOf<Record>), alarm_(alarm) {}
  Timer(const Timer&) = delete;
  Timer& operator=(const Timer&) = delete;
  ~Timer() { cancel(); }

  [[nodiscard]] Alarm alarm() const { return alarm_; }
  template <class Record>
  [[nodiscard]] Record& subject() const {
    assert(subjectType_ == typeOf<Record>);
    return *static_cast<Record*>(subject_);
  }

  [[nodiscard]] bool isSet() const { return timeline_ != nullptr; }
  [[nodiscard]] Due place() const {
    const auto order = static_cast<std::uint64_t>(std::max<std::int64_t>(order_, 0));
    return isSet() ? Due{time_, order, yields_} : Due{};
  }
  [[nodiscard]] Time due() const { return isSet() ? time_ : never; }
  void cancel();

 private:
  friend class Timeline;

  template <class Record>
  static constexpr std::uint8_t typeOf = Subject(static_cast<Record*>(nullptr)).index();

  void* subject_;
  Timeline* timeline_ = nullptr;
  Time time_;
  std::int64_t order_ : 51 = 0;  ///< Negative if it was stored without one.
  bool yields_ : 1 = false;
  std::uint8_t subjectType_ : 4;
  Alarm alarm_;
};

/// The account's time, and what is due when.
class Timeline {
 public:
  using Queue = BlockSet<Timer*, Timer::FiringOrder>;

  explicit Timeline(Time start) : now_(start) {}

  [[nodiscard]] Time now() const { return now_; }
  [[nodiscard]] Time nextDue() const { return queue_.empty() ? never : (*queue_.begin())->time_; }
  [[nodiscard]] bool isAnyDue() const { return isAnyOnTime() || (observed_ && isAnyYielding()); }
  [[nodiscard]] bool isAnyYielding() const { return !yielding_.empty(); }
  [[nodiscard]] const Queue& pending() const { return queue_; }

  // Each replaces the time that `timer` had. Nothing fires inside these calls.
  void schedule(Timer& timer, Duration wait);
  void scheduleYielding(Timer& timer, Duration wait);
  /// With `never`, the timer is left unset.
  void scheduleDeadline(Timer& timer, Time time);
  /// Puts a stored timer back in its place.
  void restore(Timer& timer, const Due& due);

  /// While it is observed, every timer that yields is due, whatever its time.
  void setObserved(bool observed) { observed_ = observed; }

  /// Returns a timer that is due, or else moves to the earliest one. It is then unset.
  const Timer& takeNext();
  /// Moves forwards. What it passes over is due at once.
  void moveTo(Time time);

 private:
  friend class Timer;

  [[nodiscard]] bool isAnyOnTime() const { return nextDue() <= now_ && nextDue() != never; }

  Time now_;
  std::uint64_t lastOrder_ = 0;
  /// Timers in old rows were stored without an order. They get negative ones, counted up as they
  /// are loaded, and so fire before others that are due at the same time.
  std::int64_t lastUnordered_ = -(std::int64_t{1} << 40U);
  Queue queue_;
  Queue yielding_;  ///< These are in `queue_` too.
  bool observed_ = false;
};

}  // namespace batchite::scheduler
