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
#include <vector>

#include "scheduler/autoscale/evaluation.hpp"
#include "scheduler/pools/vm_sizes.hpp"
#include "scheduler/records/activity.hpp"
#include "scheduler/records/common.hpp"
#include "scheduler/records/identities.hpp"
#include "scheduler/records/lines.hpp"
#include "scheduler/records/node.hpp"
#include "scheduler/records/timers.hpp"

namespace batchite::scheduler {

enum class PoolState : std::uint8_t { active, deleting };
enum class AllocationState : std::uint8_t { steady, resizing, stopping };

template <>
struct Spelling<PoolState> {
  static constexpr std::array names{"active", "deleting"};
};
template <>
struct Spelling<AllocationState> {
  static constexpr std::array names{"steady", "resizing", "stopping"};
};

inline constexpr int maxCommunicatingNodes = 100;
inline constexpr Duration defaultResizeTimeout = std::chrono::minutes(15);
inline constexpr Duration defaultEvaluationInterval = std::chrono::minutes(15);

/// What a pool's nodes are like.
struct PoolConfiguration {
  VmSize size;
  OperatingSystem os = OperatingSystem::gnuLinux;
  std::string nodeAgent;
  bool cloudService = false;
  bool containers = false;
  std::vector<std::string> containerImages;  ///< Each node fetches them as it boots.
  bool interNodeCommunication = false;
  int slotsPerNode = 1;
  bool pack = false;
  bool oldestJobFirst = false;  ///< Otherwise jobs of equal priority take turns.
  std::shared_ptr<const SpecialTask> startTask;
  std::vector<User> users;
  std::vector<std::string> certificates;  ///< Thumbprints.
  std::vector<PackageReference> packages;
  std::vector<Mount> mounts;
  NameValues bootFailure;  ///< If the size cannot boot the image, the values of the resize error.
  PoolIdentities identities;
  Document document;
};

struct AutoScaleSettings {
  std::string formula;
  Duration interval = defaultEvaluationInterval;

  bool operator==(const AutoScaleSettings&) const = default;
};

struct PoolSpec {
  PoolConfiguration configuration;
  ByTier<int> target;
  Duration resizeTimeout = defaultResizeTimeout;
  std::optional<AutoScaleSettings> autoScale;
  bool isAutoPool = false;
};

struct AutoScaleRun {
  Time time;
  autoscale::Evaluation evaluation;
};

struct AutoScaler {
  AutoScaler(Pool& pool, AutoScaleSettings settings)
      : settings(std::move(settings)),
        sampling(Alarm::sample, &pool),
        firstRun(Alarm::firstEvaluation, &pool),
        nextRun(Alarm::evaluation, &pool) {}

  AutoScaleSettings settings;
  autoscale::SampleHistory history;
  std::optional<AutoScaleRun> lastRun;
  Timer sampling;
  Timer firstRun;  ///< After autoscale is enabled.
  Timer nextRun;
  /// The `skip` clock has moved the formula's `time()` to this. It stays here until the account's
  /// time catches up.
  Time hurriedTo;
  std::optional<autoscale::Readings> hurriedInVain;  ///< The load that no run to come would help.
};

struct NodeCounts {
  std::array<int, Spelling<NodeState>::names.size()> byState{};
  int total = 0;

  int& operator[](NodeState state) { return byState.at(static_cast<std::size_t>(state)); }
  int operator[](NodeState state) const { return byState.at(static_cast<std::size_t>(state)); }
};

/// What the diagnostic event at the end of a resize repeats of its start.
struct ResizeUnderWay {
  Time start;
  std::optional<Deallocation> deallocation;  ///< If it takes nodes away.
};

/// Everything that decides whether a task can start on its pool, except its job's priority.
struct Demand {
  int slots = 1;
  int nodes = 1;
  bool refusesSpot = false;
  bool displacesEquals = false;  ///< It is a manager that has to start again.
  std::size_t barredNodes = 0;   ///< `Job::barredNodes`.

  auto operator<=>(const Demand&) const = default;
};

/// How often the `skip` clock has hurried a pool since the pool last got more tasks running.
struct Hurries {
  int count = 0;
  int usedSlots = 0;

  bool operator==(const Hurries&) const = default;
};

struct Pool {
  std::string id;
  std::uint64_t serial = 0;
  PoolConfiguration configuration;
  bool isAutoPool = false;
  Protection queuedUnder;  ///< For its start task.
  Time created;
  Time modified;
  Time startTaskGiven;  ///< When its files last changed. Their SAS ages from then.
  PoolState state = PoolState::active;
  Time stateSince;
  Timer deletion{Alarm::poolRemoval, this};

  AllocationState allocation = AllocationState::steady;
  Time allocationSince;
  ByTier<int> target;
  Duration resizeTimeout = defaultResizeTimeout;  ///< That of the resize, while one is under way.
  Duration ownResizeTimeout{};
  std::vector<Problem> resizeErrors;
  std::optional<ResizeUnderWay> resizeUnderWay;
  Timer allocating{Alarm::resizeHold, this};  ///< The resize cannot end while this is set.
  Timer resizeDeadline{Alarm::resizeTimeout, this};
  bool resizeOverdue = false;  ///< The deadline has passed, and is set again for the same instant.
  std::optional<Deallocation> deferredResize;  ///< Asked for by the formula while `stopping`.
  Timer spotSearch{Alarm::spotSearch, this};   ///< While it is steady and short of Spot nodes.

  std::optional<AutoScaler> autoScaler;
  std::optional<Time> lastEnableAutoScale;
  std::map<autoscale::Metric, double> setMetrics;  ///< By the user, in place of the measured ones.
  Activity* activity = nullptr;
  Timer nextPoint{Alarm::activityPoint, this};

  ById<Node> nodes;
  ByTier<NodeCounts> counts;
  std::set<int> freedOrdinals;
  std::vector<Node*> nodesByOrdinal;  ///< Null where one has left, but never at the end.
  ById<Node*> unobservedNodes;        ///< Those that may be in a transition whose timer yields.
  Lines<Vacancy::Kind, Vacancy> vacancies;
  /// For each demand, the highest job priority at which displacing tasks is known to make no room.
  std::map<Demand, int> hopelessDemands;
  int usedSlots = 0;
  Hurries hurries;

  [[nodiscard]] ByTier<int> current() const {
    return {counts.dedicated.total, counts.lowPriority.total};
  }
  [[nodiscard]] int nodesIn(NodeState wanted) const {
    return counts.dedicated[wanted] + counts.lowPriority[wanted];
  }
};

}  // namespace batchite::scheduler
