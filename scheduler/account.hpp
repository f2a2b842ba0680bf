#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <map>
#include <memory_resource>
#include <optional>
#include <set>
#include <string>
#include <string_view>
#include <unordered_map>
#include <utility>
#include <vector>

#include "base/random.hpp"
#include "scheduler/effects.hpp"
#include "scheduler/records/activity.hpp"
#include "scheduler/records/advances.hpp"
#include "scheduler/records/certificate.hpp"
#include "scheduler/records/changes.hpp"
#include "scheduler/records/diagnostic_event.hpp"
#include "scheduler/records/fault.hpp"
#include "scheduler/records/job.hpp"
#include "scheduler/records/notice.hpp"
#include "scheduler/records/pool.hpp"
#include "scheduler/records/run.hpp"
#include "scheduler/records/schedule.hpp"
#include "scheduler/records/series.hpp"
#include "scheduler/records/timers.hpp"
#include "scheduler/records/unsaved.hpp"
#include "scheduler/records/usage.hpp"
#include "scheduler/settings.hpp"

namespace batchite::scheduler {

/// From 0 up to but not including 1. The standard distributions differ between libraries.
inline double fractionOf(std::uint64_t randomBits) {
  return static_cast<double>(randomBits >> 11U) * 0x1p-53;
}

/// What the scheduler has to tell the outside world. Its owner empties it.
struct Outbox {
  std::vector<Effect> effects;
  std::vector<Change> changes;
  std::vector<DiagnosticEvent> diagnostics;
  std::set<Notice> notices;
  std::vector<std::string> warnings;  ///< For the log alone: Azure would do the same.
};

/// All the state of one Batch account.
///
/// A command (see `Commands`) either throws a `BatchError` and changes nothing, or takes effect.
/// What follows from it, even with no delay, happens in `runUntil`. So no record disappears while a
/// command or a timer is looking at it.
struct Account {
  /// `openAccount` also puts the settings' faults in force.
  Account(Settings settings, Time start);
  Account(const Account&) = delete;
  Account& operator=(const Account&) = delete;

  Settings settings;
  Timeline timeline;  // Before the records, whose timers it must outlive.
  Time created;
  Advances advances;
  Outbox outbox;
  std::optional<Unsaved> unsaved;  ///< Only while the account is being stored.

  ById<Pool> pools;
  ById<Job> jobs;
  ById<Schedule> schedules;
  ById<Certificate> certificates;
  ById<Application> applications;
  /// The latest date in each package's folder name, keyed by the rest of that name. It is kept
  /// after the package is deleted.
  ById<Time> packageDates;
  std::map<int, Fault> faults;
  int faultsAdded = 0;

  ById<Backlog> backlogs;
  std::map<std::uint64_t, Pool*> poolsToPlace;  ///< By `Pool::serial`.
  bool isPlacing = false;  ///< Placement was cut short, and goes on before any timer fires.
#ifdef BATCHITE_ASAN
  std::unordered_map<RunId, Run> runs;  ///< A pool would hide the use of a run that has ended.
#else
  /// Keeps the runs side by side. Thousands end and begin in one instant, and from the heap each
  /// would miss the cache. It keeps room for the most that ever ran at once.
  std::pmr::unsynchronized_pool_resource runMemory;
  std::pmr::unordered_map<RunId, Run> runs{&runMemory};
#endif
  int realRuns = 0;  ///< It includes those that the limit on processes holds back.
  RunId lastRealRun = 0;
  std::array<ProcessLane, runKindNames.size()> processLanes;

  int activeJobsAndSchedules = 0;
  ByTier<int> coresInUse;
  ById<int> familyCoresInUse;
  ById<UsageHistory> usage;
  ById<Activity> activity;
  Statistics statistics;
  std::uint64_t turnsTaken = 0;  ///< The latest `Job::turn`.

  [[nodiscard]] Time now() const { return timeline.now(); }

  /// Sets `timer` for the end of a transition that begins now.
  void beginTransition(Timer& timer, Transition transition);
  /// The same for a transition of a pool or its nodes, which ends early if tasks wait for it.
  void beginTransition(Pool& pool, Timer& timer, Transition transition);

  /// A `lastModified`, and so an ETag: now, or just past the last one if the clock stood still.
  Time nextStamp();
  std::uint64_t nextSerial() { return ++serial_; }
  std::uint64_t nextRandom() { return random_(); }

  void report(RecordKind kind, std::string_view owner, std::string_view id, std::string_view event,
              std::string detail = {});
  void notice(Notice notice) { outbox.notices.insert(std::move(notice)); }
  /// For a change that must be stored, but is no event. `report` does this too.
  void touch(Part part, std::string_view owner = {}, std::string_view id = {}) {
    if (unsaved) noteUnsaved(part, owner, id);
  }
  void touch(Part part, std::string_view owner, std::int64_t number) {
    if (unsaved) noteUnsaved(part, owner, numberedId(number));
  }
  void touchItems(Part part, std::string_view owner, ItemNumbers items);
  /// Calls `change`, and touches what that may have dropped, altered or added in the `Series`.
  void changeSeries(Part part, std::string_view owner, const auto& series, const auto& change) {
    const ItemNumbers before = series.numbers();
    change();
    const ItemNumbers now = series.numbers();
    touchItems(part, owner, {before.begin, now.begin});
    touchItems(part, owner, {std::max(before.end - 1, now.begin), now.end});
  }

  /// What is stored besides the records.
  void members(auto& archive) {
    archive("created", created)("faultsAdded", faultsAdded)("statistics", statistics);
    archive("turnsTaken", turnsTaken)("lastStamp", lastStamp_)("serial", serial_);
    archive("random", random_)("advances", advances);
  }

 private:
  void noteUnsaved(Part part, std::string_view owner, std::string_view id);

  Time lastStamp_ = Time::min();
  std::uint64_t serial_ = 0;
  Random random_;
};

/// Whether more is to happen before time moves on.
bool isMidInstant(const Account& account);

}  // namespace batchite::scheduler
