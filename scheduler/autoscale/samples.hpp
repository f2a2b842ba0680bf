#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <deque>
#include <vector>

#include "base/time.hpp"
#include "scheduler/records/series.hpp"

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
  bool operator==(const Readings&) const = default;
  void members(auto& archive) { archive("values", values_); }

 private:
  std::array<double, metricCount> values_{};
};

inline constexpr Duration samplePeriod = std::chrono::seconds(30);

/// A pool's samples. Each becomes visible one period after it is taken, as on Azure.
class SampleHistory {
 public:
  /// A week's worth, which is the longest evaluation interval. Older samples are dropped.
  static constexpr std::int64_t capacity = std::chrono::weeks(1) / samplePeriod;

  /// Consecutive samples, by their serial numbers.
  struct Range {
    std::int64_t begin = 0;
    std::int64_t end = 0;

    [[nodiscard]] std::int64_t size() const { return end - begin; }
  };

  /// Times never go back.
  void add(Time time, const Readings& readings);
  /// Makes every sample that much older.
  void age(Duration by) { aged_ += by; }
  [[nodiscard]] Duration aged() const { return aged_; }

  [[nodiscard]] Range visible(Time now) const;
  /// The newest `count` of the visible samples, or all there are.
  [[nodiscard]] Range newest(Time now, std::int64_t count) const;
  /// The samples taken after `from`, up to and including `to`. A window that ends within the last
  /// period is moved back to those that are visible, so that it is full, as it usually is on Azure.
  [[nodiscard]] Range between(Time now, Time from, Time to) const;

  /// Oldest first.
  [[nodiscard]] std::vector<double> values(Metric metric, Range range) const;
  [[nodiscard]] Time timeOf(std::int64_t serial) const;

  auto& series() { return runs_; }
  [[nodiscard]] const auto& series() const { return runs_; }
  /// Without the series.
  void members(auto& archive) {
    runs_.loadWhole(archive, "runs");
    archive("aged", aged_);
  }

 private:
  /// Equal samples one period apart, so that a quiet pool takes no room.
  struct Run {
    Time start;  ///< Ahead of the true time by `aged_`.
    Range serials;
    Readings readings;

    void members(auto& archive) {
      archive("start", start)("begin", serials.begin)("end", serials.end)("readings", readings);
    }
  };

  [[nodiscard]] std::int64_t firstTakenAfter(Time time) const;
  [[nodiscard]] std::deque<Run>::const_iterator runOf(std::int64_t serial) const;

  /// The oldest run may begin with samples that no longer count.
  scheduler::Series<Run, std::deque<Run>> runs_;
  Duration aged_{};
};

}  // namespace batchite::autoscale
