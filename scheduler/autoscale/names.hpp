#pragma once

#include <array>
#include <optional>
#include <string_view>

#include "scheduler/autoscale/evaluation.hpp"
#include "scheduler/autoscale/samples.hpp"
#include "scheduler/autoscale/value.hpp"

namespace batchite::autoscale {

struct TargetName {
  std::string_view full;
  std::string_view alias;
};

/// Dedicated, then low-priority.
inline constexpr std::array<TargetName, 2> targetNames{
    {{"$TargetDedicatedNodes", "$TargetDedicated"},
     {"$TargetLowPriorityNodes", "$TargetLowPriority"}}};

inline constexpr std::string_view deallocationVariable = "$NodeDeallocationOption";

/// In the order of `Deallocation`.
inline constexpr std::array<std::string_view, 4> deallocationNames{
    "requeue", "terminate", "taskcompletion", "retaineddata"};

/// In the order of `Metric`.
inline constexpr std::array<std::string_view, metricCount> metricNames{"$ActiveTasks",
                                                                       "$RunningTasks",
                                                                       "$PendingTasks",
                                                                       "$SucceededTasks",
                                                                       "$FailedTasks",
                                                                       "$CurrentDedicatedNodes",
                                                                       "$CurrentLowPriorityNodes",
                                                                       "$PreemptedNodeCount",
                                                                       "$UsableNodeCount",
                                                                       "$TaskSlotsPerNode",
                                                                       "$SampleNodeCount",
                                                                       "$CPUPercent",
                                                                       "$WallClockSeconds",
                                                                       "$MemoryBytes",
                                                                       "$DiskBytes",
                                                                       "$DiskReadBytes",
                                                                       "$DiskWriteBytes",
                                                                       "$DiskReadOps",
                                                                       "$DiskWriteOps",
                                                                       "$NetworkInBytes",
                                                                       "$NetworkOutBytes"};

/// The index in `targetNames` of a full name or an alias.
std::optional<std::size_t> findTarget(std::string_view name);
std::optional<Deallocation> findDeallocation(std::string_view name);
std::optional<Metric> findMetric(std::string_view name);
/// `TimeInterval_Minute`, `requeue` and their like.
std::optional<Value> findConstant(std::string_view name);

bool countsNodes(Metric metric);

}  // namespace batchite::autoscale
