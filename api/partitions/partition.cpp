#include "api/partitions/partition.hpp"

#include <algorithm>
#include <chrono>
#include <optional>
#include <stdexcept>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace batchite::api {
namespace {

/// A pool's id has 64 characters, and starts with `slurm-`.
constexpr std::size_t longestPartitionName = 58;
constexpr int mostCpusOnNode = 10'000;
constexpr int mostPartitionNodes = 100'000;
/// What `MaxNodes=UNLIMITED` stands for.
constexpr int unlimitedNodes = 100;
/// How long a formula keeps a command's demand: until the samples are sure to show the new tasks.
constexpr auto askedFor = std::chrono::seconds(90);

std::optional<bool> parseYesOrNo(std::string_view text) {
  const std::string word = lower(text);
  if (word == "yes" || word == "true" || word == "1") return true;
  if (word == "no" || word == "false" || word == "0") return false;
  return std::nullopt;
}

std::optional<int> parsePartitionTime(std::string_view text) {
  if (equalNoCase(text, "none")) return noTimeLimit;
  // The config file's other durations are ISO 8601.
  const auto duration = parseDuration(text);
  if (!duration || *duration < Duration::zero() || *duration == forever)
    return parseTimeLimit(text);
  return parseTimeLimit(formatLongSpan(*duration));
}

std::optional<std::string> parsePartitionState(std::string_view text) {
  for (const char* state : {"UP", "DOWN", "DRAIN", "INACTIVE"}) {
    if (equalNoCase(text, state)) return state;
  }
  return std::nullopt;
}

std::string boundsLine(const Partition& partition) {
  return fmt::format("least = {}; most = {}; spot = {:d};\n", partition.minNodes,
                     partition.maxNodes, partition.spot);
}

/// The build of Ubuntu that the size can boot.
const char* ubuntuSkuFor(std::string_view sizeName) {
  const auto traits = scheduler::findVmSize(sizeName).value_or(scheduler::VmSize()).traits;
  if (traits && traits->arm64) return "server-arm64";
  return traits && !traits->generation2 ? "server-gen1" : "server";
}

}  // namespace

Hardware hardwareOf(const scheduler::VmSize& size) {
  return {size.cores, static_cast<int>(size.memoryGiB * 1024), size.gpus};
}

bool applySetting(Partition& partition, std::string_view key, std::string_view value) {
  const auto take = [&](std::string_view name, auto& member, const auto& parsed,
                        std::string_view expected) {
    if (!equalNoCase(key, name)) return false;
    if (!parsed)
      throw std::invalid_argument(
          fmt::format("Invalid input: {}={}: expected {}", key, value, expected));
    member = *parsed;
    return true;
  };
  const auto name = isSpeltWith(value, "-_.") && value.size() <= longestPartitionName
                        ? std::optional(value)
                        : std::nullopt;
  const auto nodes = parseCount(value, mostPartitionNodes);
  const auto most = equalNoCase(value, "unlimited") ? std::optional(unlimitedNodes) : nodes;
  const auto time = parsePartitionTime(value);
  const auto yes = parseYesOrNo(value);
  constexpr std::string_view aCount = "a number up to 100000";
  constexpr std::string_view aTime = "a time such as 30, 4:00:00, 2-0 or UNLIMITED";
  // What was looked up for the old size says nothing about the new one.
  if (equalNoCase(key, "VmSize") && partition.node.mebibytes > 0) partition.node = {};
  return take("PartitionName", partition.name, name,
              "up to 58 letters, digits, '-', '_' and '.'") ||
         take("VmSize", partition.vmSize, name, "a name such as Standard_D4s_v5") ||
         take("CPUs", partition.node.cpus, parseCount(value, mostCpusOnNode), "up to 10000") ||
         take("MinNodes", partition.minNodes, nodes, aCount) ||
         take("MaxNodes", partition.maxNodes, most, aCount) ||
         take("MaxTime", partition.maxMinutes, time, aTime) ||
         take("DefaultTime", partition.defaultMinutes, time, aTime) ||
         take("Spot", partition.spot, yes, "YES or NO") ||
         take("Default", partition.isDefault, yes, "YES or NO") ||
         take("State", partition.state, parsePartitionState(value), "UP, DOWN, DRAIN or INACTIVE");
}

void completePartition(Partition& partition) {
  if (const auto size = scheduler::findVmSize(partition.vmSize)) {
    partition.vmSize = size->name;
    partition.node = hardwareOf(*size);
  } else if (partition.node.cpus == 0) {
    throw std::invalid_argument(fmt::format(
        "The VM size {} is not in the catalogue. If it exists, give its CPUs.", partition.vmSize));
  }
  if (partition.minNodes > partition.maxNodes) {
    throw std::invalid_argument(fmt::format("MinNodes={} is more than MaxNodes={}",
                                            partition.minNodes, partition.maxNodes));
  }
}

NameValues settingsOf(const Partition& partition) {
  return {{"PartitionName", partition.name},
          {"VmSize", partition.vmSize},
          {"CPUs", std::to_string(partition.node.cpus)},
          {"MinNodes", std::to_string(partition.minNodes)},
          {"MaxNodes", std::to_string(partition.maxNodes)},
          {"MaxTime", formatTimeLimit(partition.maxMinutes)},
          {"DefaultTime", partition.defaultMinutes == noTimeLimit
                              ? "NONE"
                              : formatTimeLimit(partition.defaultMinutes)},
          {"Spot", partition.spot ? "YES" : "NO"},
          {"Default", partition.isDefault ? "YES" : "NO"},
          {"State", partition.state}};
}

std::string poolId(std::string_view partition) {
  std::string id = std::string(batchIdPrefix).append(partition);
  std::ranges::replace(id, '.', '_');
  return id;
}

std::string poolBody(const Partition& partition, const Demand& demand, Time now) {
  using nlohmann::json;
  json metadata;
  for (const auto& [name, value] : settingsOf(partition)) {
    metadata.push_back({{"name", name}, {"value", value}});
  }
  const json image{{"publisher", "canonical"},
                   {"offer", "ubuntu-24_04-lts"},
                   {"sku", ubuntuSkuFor(partition.vmSize)}};
  const json pool{
      {"id", poolId(partition.name)},
      {"vmSize", partition.vmSize},
      {"virtualMachineConfiguration",
       {{"imageReference", image}, {"nodeAgentSKUId", "batch.node.ubuntu 24.04"}}},
      {"taskSlotsPerNode", partition.slotsPerNode()},
      {"taskSchedulingPolicy", {{"nodeFillType", "pack"}, {"jobDefaultOrder", "creationtime"}}},
      {"enableAutoScale", true},
      {"autoScaleEvaluationInterval", "PT5M"},
      {"autoScaleFormula", scalingFormula(partition, demand, now)},
      {"metadata", metadata}};
  return pool.dump();
}

std::string scalingFormula(const Partition& partition, const Demand& demand, Time now) {
  // Samples count tasks, not slots, so the formula assumes that each task needs a whole node.
  const std::string wanted = demand.limited
                                 ? fmt::format("min(busy + waiting, {})", std::max(demand.nodes, 1))
                                 : "busy + waiting";
  // `stuck` doubles the pool when tasks wait and none runs: a job needs more nodes than the formula
  // was last told.
  return boundsLine(partition) +
         fmt::format(
             "asked = time() < time(\"{}\") ? {} : 0;\n"
             "waiting = max($ActiveTasks.GetSample(1));\n"
             "busy = min(max($RunningTasks.GetSample(1)), $UsableNodeCount);\n"
             "stuck = waiting > 0 && busy == 0 ? 2 * $UsableNodeCount : 0;\n"
             "nodes = max(least, min(most, max(asked, busy, {}, stuck)));\n"
             "$TargetDedicatedNodes = spot ? 0 : nodes;\n"
             "$TargetLowPriorityNodes = spot ? nodes : 0;\n"
             "$NodeDeallocationOption = taskcompletion;",
             formatTime(std::chrono::floor<std::chrono::seconds>(now) + askedFor), demand.nodes,
             wanted);
}

bool keepsBounds(std::string_view formula, const Partition& partition) {
  return formula.starts_with(boundsLine(partition));
}

}  // namespace batchite::api
