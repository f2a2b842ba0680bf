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
  const auto& steps = steps_.items();
  const ByTier<int> cores{nodes.dedicated * size.cores, nodes.lowPriority * size.cores};
  if (!steps.empty() && steps.back().cores == cores) return;
  if (!steps.empty() && steps.back().from == time) {
    steps_.newest().cores = cores;
  } else {
    // Each step carries the sum of those before it, so totals stay exact.
    if (std::ssize(steps) >= 2 * usageStepsKept)
      steps_.dropOldest(std::ssize(steps) - usageStepsKept);
    steps_.add({time, cores, coreHoursUntil(time)});
  }
}

ByTier<double> UsageHistory::coreHours(Time from, Time to) const {
  const ByTier<double> before = coreHoursUntil(from);
  const ByTier<double> through = coreHoursUntil(to);
  return {through.dedicated - before.dedicated, through.lowPriority - before.lowPriority};
}

Time UsageHistory::nextInUse(Time from) const {
  const auto& steps = steps_.items();
  // An interval that began before the first step kept would be charged with all that is forgotten.
  if (!steps.empty() && steps.front().hoursBefore != ByTier<double>{}) {
    from = std::max<Time>(from, std::chrono::ceil<std::chrono::hours>(steps.front().from));
  }
  auto step = std::ranges::upper_bound(steps, from, {}, &Step::from);
  if (step != steps.begin()) --step;
  step =
      std::find_if(step, steps.end(), [](const Step& one) { return one.cores != ByTier<int>{}; });
  return step != steps.end() ? std::max(step->from, from) : never;
}

ByTier<double> UsageHistory::coreHoursUntil(Time time) const {
  const auto& steps = steps_.items();
  const auto next = std::ranges::upper_bound(steps, time, {}, &Step::from);
  if (next == steps.begin()) return {};
  const Step& step = *std::prev(next);
  const double hours = std::chrono::duration<double, std::ratio<3600>>(time - step.from).count();
  return {step.hoursBefore.dedicated + hours * step.cores.dedicated,
          step.hoursBefore.lowPriority + hours * step.cores.lowPriority};
}

}  // namespace batchite::scheduler
