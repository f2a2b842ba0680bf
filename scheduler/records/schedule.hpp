#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>

#include "scheduler/records/common.hpp"
#include "scheduler/records/job.hpp"
#include "scheduler/records/timers.hpp"

namespace batchite::scheduler {

enum class ScheduleState : std::uint8_t { active, disabled, terminating, completed, deleting };

template <>
struct Spelling<ScheduleState> {
  static constexpr std::array names{"active", "disabled", "terminating", "completed", "deleting"};
};

struct Recurrence {
  std::optional<Time> doNotRunUntil;
  std::optional<Time> doNotRunAfter;
  std::optional<Duration> interval;
  Duration startWindow = forever;

  bool operator==(const Recurrence&) const = default;
};

struct ScheduleSpec {
  Recurrence recurrence;
  JobSpec job;
  Document document;
};

struct Schedule {
  std::string id;
  ScheduleSpec spec;
  Protection queuedUnder;  ///< For its jobs.
  Time created;
  Time modified;
  Lifecycle<ScheduleState> life;
  std::optional<Time> nextRun;
  std::optional<Time> ended;
  Timer timer{Alarm::scheduleReview, this};

  int jobsMade = 0;
  ById<Job*> jobs;
  Job* currentJob = nullptr;  ///< Until it has completed.
  std::string autoPoolId;     ///< Of a pool that all its jobs share.
  bool keepAutoPool = false;
  Statistics statistics;

  /// Not yet told to end.
  [[nodiscard]] bool live() const { return life.state < ScheduleState::terminating; }
  [[nodiscard]] std::string jobId(int number) const {
    return id + ":job-" + std::to_string(number);
  }
};

}  // namespace batchite::scheduler
