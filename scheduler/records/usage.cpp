#include "scheduler/records/usage.hpp"

#include <algorithm>
#include <chrono>
#include <cstddef>
#include <iterator>

namespace batchite::scheduler {
namespace {

constexpr std::ptrdiff_t usageStepsKept = 10'000;

}  // namespace

void UsageHistory::record(Time time, ByTier<int> nodes, const VmSize& size) {
  size_ = size;
  const ByTier<int> cores{nodes.dedicated * size.cores, nodes.lowPriority * size.cores};
  if (!steps_.empty() && steps_.back().cores == cores) return;
  if (!steps_.empty() && steps_.back().from == time) {
    steps_.back().cores = cores;
  } else {
    // Each step carries the sum of those before it, so totals stay exact.
    if (std::ssize(steps_) >= 2 * usageStepsKept) {
      steps_.erase(steps_.begin(), steps_.end() - usageStepsKept);
    }
    steps_.push_back({time, cores, coreHoursUntil(time)});
  }
}

ByTier<double> UsageHistory::coreHours(Time from, Time to) const {
  const ByTier<double> before = coreHoursUntil(from);
  const ByTier<double> through = coreHoursUntil(to);
  return {through.dedicated - before.dedicated, through.lowPriority - before.lowPriority};
}

Time UsageHistory::nextInUse(Time from) const {
  // Skip an interval that began before the oldest step kept. It would be charged with all the
  // forgotten usage.
  if (!steps_.empty() && steps_.front().hoursBefore != ByTier<double>{}) {
    from = std::max<Time>(from, std::chrono::ceil<std::chrono::hours>(steps_.front().from));
  }
  auto step = std::ranges::upper_bound(steps_, from, {}, &Step::from);
  if (step != steps_.begin()) --step;
  step =
      std::find_if(step, steps_.end(), [](const Step& one) { return one.cores != ByTier<int>{}; });
  return step != steps_.end() ? std::max(step->from, from) : never;
}

ByTier<double> UsageHistory::coreHoursUntil(Time time) const {
  const auto next = std::ranges::upper_bound(steps_, time, {}, &Step::from);
  if (next == steps_.begin()) return {};
  const Step& step = *std::prev(next);
  const double hours = std::chrono::duration<double, std::ratio<3600>>(time - step.from).count();
  return {step.hoursBefore.dedicated + hours * step.cores.dedicated,
          step.hoursBefore.lowPriority + hours * step.cores.lowPriority};
}

}  // namespace batchite::scheduler
