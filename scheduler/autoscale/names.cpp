#include "scheduler/autoscale/names.hpp"

#include <algorithm>
#include <utility>

namespace batchite::autoscale {
namespace {

constexpr auto intervalConstants = std::to_array<std::pair<std::string_view, Duration>>({
    {"TimeInterval_Zero", Duration::zero()},
    {"TimeInterval_100ns", Duration(1)},
    {"TimeInterval_Microsecond", std::chrono::microseconds(1)},
    {"TimeInterval_Millisecond", std::chrono::milliseconds(1)},
    {"TimeInterval_Second", std::chrono::seconds(1)},
    {"TimeInterval_Minute", std::chrono::minutes(1)},
    {"TimeInterval_Hour", std::chrono::hours(1)},
    {"TimeInterval_Day", std::chrono::days(1)},
    {"TimeInterval_Week", std::chrono::weeks(1)},
    {"TimeInterval_Year", std::chrono::days(365)},
});

template <class Enum>
std::optional<Enum> enumNamed(const auto& names, std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) return std::nullopt;
  return static_cast<Enum>(found - names.begin());
}

}  // namespace

std::optional<std::size_t> findTarget(std::string_view name) {
  for (std::size_t i = 0; i < targetNames.size(); ++i) {
    if (name == targetNames[i].full || name == targetNames[i].alias) return i;
  }
  return std::nullopt;
}

std::optional<Deallocation> findDeallocation(std::string_view name) {
  return enumNamed<Deallocation>(deallocationNames, name);
}

std::optional<Metric> findMetric(std::string_view name) {
  if (name == "$CurrentDedicated") return Metric::currentDedicatedNodes;
  return enumNamed<Metric>(metricNames, name);
}

std::optional<Value> findConstant(std::string_view name) {
  if (findDeallocation(name)) return std::string(name);
  for (const auto& [constant, interval] : intervalConstants) {
    if (name == constant) return interval;
  }
  return std::nullopt;
}

bool countsNodes(Metric metric) {
  return metric == Metric::currentDedicatedNodes || metric == Metric::currentLowPriorityNodes ||
         metric == Metric::preemptedNodeCount || metric == Metric::usableNodeCount ||
         metric == Metric::sampleNodeCount;
}

}  // namespace batchite::autoscale
