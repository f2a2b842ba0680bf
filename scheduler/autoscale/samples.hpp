#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>

#include "scheduler/time.hpp"

namespace batchite::autoscale {

/// The read-only service variables.
enum class Metric : std::uint8_t {
  activeTasks,
  runningTasks,
  pendingTasks,
  succeededTasks,
  failedTasks,
  currentDedicatedNodes,
  currentLowPriorityNodes,
  preemptedNodeCount,
  usableNodeCount,
  taskSlotsPerNode,
  sampleNodeCount,
  cpuPercent,
  wallClockSeconds,
  memoryBytes,
  diskBytes,
  diskReadBytes,
  diskWriteBytes,
  diskReadOps,
  diskWriteOps,
  networkInBytes,
  networkOutBytes,
};
inline constexpr std::size_t metricCount = static_cast<std::size_t>(Metric::networkOutBytes) + 1;

class Readings {
 public:
  double& operator[](Metric metric) { return values_.at(static_cast<std::size_t>(metric)); }
  double operator[](Metric metric) const { return values_.at(static_cast<std::size_t>(metric)); }

 private:
  std::array<double, metricCount> values_{};
};

inline constexpr Duration samplePeriod = std::chrono::seconds(30);

/// A pool's samples, bounded in number.
class SampleHistory {
 public:
  /// Times never go back.
  void add(Time time, const Readings& readings);

 private:
  struct Sample {
    Time time;
    Readings readings;
  };
  std::deque<Sample> samples_;
};

}  // namespace batchite::autoscale
