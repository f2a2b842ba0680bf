#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <vector>

#include "base/time.hpp"
#include "scheduler/records/series.hpp"

namespace batchite::scheduler {

/// What has happened on one pool id, in bounded space, for reports. It outlives the pool.
class Activity {
 public:
  /// How things stood from `time` until the next point.
  struct Point {
    Time time;
    std::int64_t waitingTasks = 0;  ///< Active, and not blocked by a dependency.
    std::int64_t runningTasks = 0;
    std::int64_t targetNodes = 0;
    int nodes = 0;        ///< In any state, as the pool reports them.
    int usableNodes = 0;  ///< Idle or running.

    bool operator==(const Point&) const = default;
    void members(auto& archive) {
      archive("time", time)("waiting", waitingTasks)("running", runningTasks);
      archive("target", targetNodes)("nodes", nodes)("usable", usableNodes);
    }
  };

  /// Thins the points out as they pile up, so that a long run has as few as a short one.
  void addPoint(const Point& point);
  [[nodiscard]] const std::vector<Point>& points() const { return points_.items(); }
  /// A point that comes sooner would be too close to the last to be worth keeping.
  [[nodiscard]] Time nextPointDue() const;

  /// From when a task could have started to when it was placed. Returns it as it is counted.
  Duration addQueueWait(Duration wait);
  [[nodiscard]] const std::map<Duration, std::int64_t>& queueWaits() const { return waits_; }
  /// The nearest-rank percentile, from 0 to 100, to three digits. Zero if no task has started.
  [[nodiscard]] Duration queueWait(double percentile) const;

  /// What is stored: the totals, and apart from them each point and each wait.
  void members(auto& archive) {
    archive("firstTaskReady", firstTaskReady)("lastTaskEnd", lastTaskEnd)("succeeded", succeeded);
    archive("failed", failed)("requeues", requeues)("slotsPerNode", slotsPerNode);
    archive("busySlotHours", busySlotHours)("requeuedSlotHours", requeuedSlotHours);
    archive("waitCount", waitCount_);
    if (archive.loading()) archive("waits", waits_);  // Format 1 has them here.
  }
  void pointMembers(auto& archive) {
    points_.loadWhole(archive, "points");
    archive("resolution", resolution_);
  }
  void queueWaitMembers(auto& archive, Duration wait) {
    if (archive.loading() || waits_.contains(wait)) archive("tasks", waits_[wait]);
  }
  Series<Point>& series() { return points_; }
  [[nodiscard]] const Series<Point>& series() const { return points_; }

  std::optional<Time> firstTaskReady;
  std::optional<Time> lastTaskEnd;
  std::int64_t succeeded = 0;
  std::int64_t failed = 0;
  std::int64_t requeues = 0;
  int slotsPerNode = 1;
  // Of attempts that have ended. A task on several nodes counts on each.
  double busySlotHours = 0;
  double requeuedSlotHours = 0;

 private:
  Series<Point> points_;
  Duration resolution_ = std::chrono::milliseconds(100);
  std::map<Duration, std::int64_t> waits_;
  std::int64_t waitCount_ = 0;
};

}  // namespace batchite::scheduler
