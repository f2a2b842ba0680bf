#include "scheduler/records/activity.hpp"

#include <algorithm>
#include <cmath>

namespace batchite::scheduler {
namespace {

constexpr std::int64_t maxPoints = 2000;

}  // namespace

void Activity::addPoint(const Point& point) {
  if (!points_.empty()) {
    Point unchanged = points_.back();
    unchanged.time = point.time;
    if (unchanged == point) return;
  }
  if (std::ssize(points_) >= maxPoints) {
    resolution_ = std::max(resolution_, (point.time - points_.front().time) / (maxPoints / 2));
    // The last of each span stays, because it shows how the span left things.
    const auto sameSpan = [this](const Point& one, const Point& other) {
      return one.time.time_since_epoch() / resolution_ ==
             other.time.time_since_epoch() / resolution_;
    };
    points_.erase(points_.begin(), std::unique(points_.rbegin(), points_.rend(), sameSpan).base());
  }
  points_.push_back(point);
}

Time Activity::nextPointDue() const {
  return points_.empty() ? Time() : points_.back().time + resolution_;
}

void Activity::addQueueWait(Duration wait) {
  using namespace std::chrono_literals;
  Duration unit = 1ms;
  while (wait / unit >= 1000) unit *= 10;
  ++waits_[(wait + unit / 2) / unit * unit];
  ++waitCount_;
}

Duration Activity::queueWait(double percentile) const {
  auto rank = std::llround(std::ceil(percentile / 100 * static_cast<double>(waitCount_)));
  for (const auto& [wait, count] : waits_) {
    rank -= count;
    if (rank <= 0) return wait;
  }
  return {};
}

}  // namespace batchite::scheduler
