#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <utility>

#include "base/compact/block_set.hpp"
#include "scheduler/records/common.hpp"
#include "scheduler/records/lines.hpp"
#include "scheduler/records/pool.hpp"
#include "scheduler/records/task.hpp"
#include "scheduler/records/task_table.hpp"
#include "scheduler/records/timers.hpp"

namespace batchite::scheduler {

struct Backlog;

enum class JobState : std::uint8_t {
  active,
  disabling,
  disabled,
  enabling,
  terminating,
  completed,
  deleting,
};

template <>
struct Spelling<JobState> {
  static constexpr std::array names{"active",      "disabling", "disabled", "enabling",
                                    "terminating", "completed", "deleting"};
};

struct AutoPool {
  std::string idPrefix;
  bool livesWithSchedule = false;
  bool keepAlive = false;
  std::optional<PoolSpec> pool;
};

struct JobManager {
  TaskSpec task;
  bool killJobOnCompletion = true;
  bool runExclusive = true;
  bool allowLowPriorityNode = true;
};

struct JobSpec {
  std::string poolId;  ///< Empty with an auto pool.
  std::optional<AutoPool> autoPool;
  int priority = 0;
  int maxParallelTasks = -1;
  bool allowPreemption = false;
  Duration maxWallClock = forever;
  int maxTaskRetries = 0;
  bool usesDependencies = false;
  bool terminateWhenTasksComplete = false;
  bool performsExitActions = false;
  NameValues environment;
  std::optional<JobManager> manager;
  std::shared_ptr<const SpecialTask> preparation;
  std::shared_ptr<const SpecialTask> release;
  Document document;
};

struct TaskCounts {
  std::int64_t active = 0;
  std::int64_t running = 0;  ///< `preparing` too.
  std::int64_t succeeded = 0;
  std::int64_t failed = 0;
  std::int64_t awaitingPickup = 0;  ///< Of the active ones.
  std::int64_t blocked = 0;         ///< Of the active ones.

  bool operator==(const TaskCounts&) const = default;
};

/// A job's preparation and release on one node. It stays after the node has left.
struct JobOnNode {
  std::shared_ptr<Disk> disk;
  SpecialRun preparation;
  bool prepared = false;      ///< Preparation ran to its end, so release is owed.
  bool prepareAgain = false;  ///< Before the next task.
  bool releasePending = false;
  bool barred = false;  ///< It counts in `Job::barredNodes` and `Node::barredJobs`.
  std::optional<SpecialRun> release;
};

/// What jobs ask of their pool.
struct Load {
  std::int64_t ready = 0;  ///< Active, not blocked, and in an active job.
  std::int64_t running = 0;
  std::int64_t succeeded = 0;
  std::int64_t failed = 0;

  void add(const Load& other, int sign) {
    ready += sign * other.ready;
    running += sign * other.running;
    succeeded += sign * other.succeeded;
    failed += sign * other.failed;
  }
  bool operator==(const Load&) const = default;
};

struct SerialOrder {
  static std::uint64_t serialOf(std::uint64_t serial) { return serial; }
  static std::uint64_t serialOf(const std::pair<std::uint64_t, Task*>& entry) {
    return entry.first;
  }
  bool operator()(const auto& left, const auto& right) const {
    return serialOf(left) < serialOf(right);
  }
};

/// Tasks in the order they were added.
using TaskQueue = BlockSet<std::pair<std::uint64_t, Task*>, SerialOrder>;

/// What a job's smallest ready task needs. If that takes one node, the second is what its smallest
/// multi-instance task needs.
using Demands = std::array<std::optional<Demand>, 2>;

struct Job {
  std::string id;
  std::uint64_t serial = 0;
  JobSpec spec;
  Protection queuedUnder;  ///< For its manager, preparation and release tasks, and its auto pool.
  Schedule* schedule = nullptr;
  std::string directory;       ///< Of its tasks, from a node's root.
  std::string poolId;          ///< Of a pool that need not exist.
  Backlog* backlog = nullptr;  ///< While it is live.
  Load load;                   ///< Its share of `Backlog::load`.
  Demands demands;             ///< Its entries in `Backlog::demands`.
  std::uint64_t turn = 0;      ///< When it last had a task placed, where jobs take turns.
  Time created;
  Time modified;
  Lifecycle<JobState> life;
  std::optional<Time> ended;
  std::optional<std::string> terminateReason;
  std::optional<Problem> schedulingError;
  /// A failed preparation ends it, and its containers need no container pool.
  bool hasBatchAiRules = false;
  bool forced = false;  ///< Told to end without waiting.
  Timer transition{Alarm::jobTransition, this};
  Timer wallClock{Alarm::jobTimeLimit, this};
  Timer autoTermination{Alarm::jobAutoTermination, this};
  Timer aging{Alarm::jobAge, this};  ///< Until it is as old as a task may get.
  bool aged = false;                 ///< From then on, each unfinished task times its own life.

  TaskTable tasks;
  Task* manager = nullptr;
  /// By the slots and the nodes they need. The manager is not among them.
  std::map<std::pair<int, int>, TaskQueue> ready;
  TaskQueue placed;
  TaskCounts counts;
  TaskCounts slotCounts;
  Statistics statistics;

  Dependents dependents;
  std::set<std::string, LessNoCase> satisfiedIds;
  std::map<std::int64_t, std::int64_t> satisfiedNumbers;  ///< First to last of each unbroken run.

  ById<JobOnNode> nodes;
  std::size_t barredNodes = 0;  ///< A hash of the nodes on which its preparation has failed.
  int pendingReleases = 0;
  std::map<std::string, std::shared_ptr<Disk>> disks;  ///< Those that hold files of it, by name.

  /// Not yet told to end.
  [[nodiscard]] bool live() const { return life.state < JobState::terminating; }
};

/// Higher priority first, then older first.
struct JobOrder {
  bool operator()(const Job* left, const Job* right) const {
    if (left->spec.priority != right->spec.priority) {
      return left->spec.priority > right->spec.priority;
    }
    return left->serial < right->serial;
  }
};

/// A job's place in the queue for slots: by priority, then the longest since its turn, then age.
using QueuePlace = std::tuple<int, std::uint64_t, std::uint64_t>;

inline QueuePlace queuePlaceOf(const Job* job) {
  return {-job->spec.priority, job->turn, job->serial};
}

struct QueueOrder {
  bool operator()(const Job* left, const Job* right) const {
    return queuePlaceOf(left) < queuePlaceOf(right);
  }
};

/// The live jobs that name one pool, whether or not it exists.
struct Backlog {
  std::set<Job*, JobOrder> jobs;
  std::set<Job*, QueueOrder> waiting;    ///< Those with a task that could start now.
  std::set<Job*, JobOrder> preemptible;  ///< Those with a task that another job may displace.
  std::set<Job*, JobOrder> restartingManagers;  ///< Those whose manager may displace any task.
  std::set<Job*, JobOrder> busy;  ///< Those with a task that such a manager may displace.
  /// The waiting jobs with a task that the pool could ever run.
  Lines<Demand, Job*, QueueOrder> demands;
  Load load;
  bool hasTurns = false;  ///< Some job may have a `turn`.
};

}  // namespace batchite::scheduler
