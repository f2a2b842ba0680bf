#pragma once

#include <array>
#include <compare>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <set>
#include <string>
#include <tuple>
#include <vector>

#include "scheduler/autoscale/evaluation.hpp"
#include "scheduler/records/common.hpp"
#include "scheduler/records/timers.hpp"

namespace batchite::scheduler {

using autoscale::Deallocation;

template <>
struct Spelling<Deallocation> {
  static constexpr std::array names{"requeue", "terminate", "taskcompletion", "retaineddata"};
};

enum class NodeState : std::uint8_t {
  creating,
  starting,
  waitingForStartTask,
  startTaskFailed,
  idle,
  running,
  offline,
  rebooting,
  reimaging,
  deallocating,
  deallocated,
  leavingPool,
  preempted,
  unusable,
  unknown,
};

template <>
struct Spelling<NodeState> {
  static constexpr std::array names{
      "creating",    "starting",    "waitingforstarttask", "starttaskfailed", "idle",
      "running",     "offline",     "rebooting",           "reimaging",       "deallocating",
      "deallocated", "leavingpool", "preempted",           "unusable",        "unknown"};
};

enum class Tier : std::uint8_t { dedicated, lowPriority };
inline constexpr std::array tiers{Tier::dedicated, Tier::lowPriority};

template <class Value>
struct ByTier {
  Value dedicated{};
  Value lowPriority{};

  Value& operator[](Tier tier) { return tier == Tier::dedicated ? dedicated : lowPriority; }
  const Value& operator[](Tier tier) const {
    return tier == Tier::dedicated ? dedicated : lowPriority;
  }
  bool operator==(const ByTier&) const = default;
};

/// A node's files. Tasks keep it after the node has left or been wiped, to say where they ran.
struct Disk {
  std::string name;
  std::string poolId;
  std::string nodeId;
  OperatingSystem os = OperatingSystem::gnuLinux;
  Node* node = nullptr;   ///< Null once the files are gone.
  int retainedTasks = 0;  ///< Completed tasks whose retention time has not run out.
  /// The serial of the last job that ran here, so one whose `disks` hold this one. Not stored.
  std::optional<std::uint64_t> lastJob;
};

/// A special task's run on one node.
struct SpecialRun {
  Execution execution;
  RunId run = 0;
  RunKind kind = RunKind::start;
  std::shared_ptr<Disk> disk;
  Job* job = nullptr;  ///< Null for a start task, whose files stay for as long as the disk.
  bool cleanedUp = false;
  Timer retention{Alarm::specialRetention, this};

  [[nodiscard]] bool running() const { return !execution.end; }
  [[nodiscard]] bool failed() const { return execution.failure != nullptr; }
};

/// A node with free slots. The order is the one in which placement tries them.
struct Vacancy {
  int rank = 0;                  ///< The free slots; negated in a pool that spreads.
  std::int64_t tasksPlaced = 0;  ///< Takes turns among equals in a pool that spreads.
  int ordinal = 0;
  Node* node = nullptr;
  Tier tier = Tier::dedicated;
  std::size_t barredJobs = 0;

  /// A task that can start in one vacancy can start in any other of the same kind.
  using Kind = std::tuple<int, Tier, std::size_t>;
  [[nodiscard]] Kind kind() const { return {rank, tier, barredJobs}; }

  bool operator<(const Vacancy& other) const {
    return std::tie(rank, tasksPlaced, ordinal) <
           std::tie(other.rank, other.tasksPlaced, other.ordinal);
  }
};

struct RecentTask {
  std::string jobId;
  std::string taskId;
  int subtask = 0;  ///< 0 on the primary's node.
};

struct Node {
  std::string id;
  Pool* pool = nullptr;
  Tier tier = Tier::dedicated;
  int ordinal = 0;  ///< Gives its address and ports. Reused after it leaves.
  std::shared_ptr<Disk> disk;

  NodeState state = NodeState::creating;
  Time stateSince;
  Time allocated;
  std::optional<Time> firstBoot;
  std::optional<Time> lastBoot;
  bool online = false;  ///< Booted, so that it can run commands and serve files.
  bool schedulingEnabled = true;
  bool reallocated = false;  ///< Starting after a deallocation, so its boot enables scheduling.
  /// Set while it lets its tasks finish, before the reboot or removal that `state` names.
  std::optional<Deallocation> draining;
  Timer timer{Alarm::nodeTransition, this};

  RunId setupRun = 0;             ///< While it installs packages and mounts, before it is online.
  std::vector<Package> packages;  ///< The pool's, as they were when it last booted.
  std::shared_ptr<const Problem> error;  ///< Why its last boot left it unusable.

  std::shared_ptr<const SpecialTask> startTask;
  std::optional<SpecialRun> startRun;
  std::vector<RunId> backgroundRuns;  ///< Ended, but what they left running lives until it halts.

  std::vector<Task*> tasks;  ///< Preparing or running, oldest first.
  int usedSlots = 0;
  std::optional<Vacancy> vacancy;              ///< Its entry in `Pool::vacancies`.
  std::map<std::uint64_t, Job*> preparedJobs;  ///< By `Job::serial`.
  /// Those of `preparedJobs` whose preparation or release a halt or a boot may still affect.
  std::map<std::uint64_t, Job*> unsettledJobs;
  std::size_t barredJobs = 0;  ///< A hash of the live jobs whose preparation has failed on it.

  std::int64_t tasksPlaced = 0;
  int tasksRun = 0;
  int tasksSucceeded = 0;
  std::vector<RecentTask> recentTasks;
  std::set<std::string, LessNoCase> users;
};

}  // namespace batchite::scheduler
