#include "scheduler/records/activity.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

namespace batchite::scheduler {
namespace {

constexpr std::int64_t maxPoints = 2000;

}  // namespace

void Activity::addPoint(const Point& point) {
  if (!points().empty()) {
    Point unchanged = points().back();
    unchanged.time = point.time;
    if (unchanged == point) return;
  }
  if (std::ssize(points()) >= maxPoints) {
    resolution_ = std::max(resolution_, (point.time - points().front().time) / (maxPoints / 2));
    // The last of each span stays, because it shows how the span left things.
    const auto sameSpan = [this](const Point& one, const Point& other) {
      return one.time.time_since_epoch() / resolution_ ==
             other.time.time_since_epoch() / resolution_;
    };
    std::vector<Point> kept = points();
    kept.erase(kept.begin(), std::unique(kept.rbegin(), kept.rend(), sameSpan).base());
    points_.replace(std::move(kept));
  }
  points_.add(point);
}

Time Activity::nextPointDue() const {
  return points().empty() ? Time() : points().back().time + resolution_;
}

Duration Activity::addQueueWait(Duration wait) {
  using namespace std::chrono_literals;
  Duration unit = 1ms;
  while (wait / unit >= 1000) unit *= 10;
  const Duration rounded = (wait + unit / 2) / unit * unit;
  ++waits_[rounded];
  ++waitCount_;
  return rounded;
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
