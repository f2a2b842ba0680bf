#include "hpc/partition.hpp"

#include <optional>
#include <tuple>

#include <fmt/format.h>

#include "hpc/refusal.hpp"
#include "hpc/syntax/lists.hpp"
#include "hpc/syntax/words.hpp"
#include "scheduler/pools/vm_sizes.hpp"

namespace batchite::hpc {
namespace {

/// A pool's id has 64 characters, and starts with `slurm-`.
constexpr std::size_t longestPartitionName = 58;
constexpr int mostCpusOnNode = 10'000;

Hardware hardwareOf(const scheduler::VmSize& size) {
  return {size.cores, static_cast<int>(size.memoryGiB * 1024), size.gpus};
}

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

}  // namespace

bool applySetting(Partition& partition, std::string_view key, std::string_view value) {
  const auto take = [&](std::string_view name, auto& member, const auto& parsed,
                        std::string_view expected) {
    if (!equalNoCase(key, name)) return false;
    if (!parsed)
      throw Refusal(fmt::format("Invalid input: {}={}: expected {}", key, value, expected));
    member = *parsed;
    return true;
  };
  const auto name = isSpeltWith(value, "-_.") && value.size() <= longestPartitionName
                        ? std::optional(value)
                        : std::nullopt;
  const auto nodes = parseCount(value, maxHosts);
  const auto most =
      equalNoCase(value, "unlimited") ? std::optional(Partition::mostCommunicatingNodes) : nodes;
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
    throw Refusal(fmt::format(
        "The VM size {} is not in the catalogue. If it exists, give its CPUs.", partition.vmSize));
  }
  if (partition.minNodes > partition.maxNodes) {
    throw Refusal(fmt::format("MinNodes={} is more than MaxNodes={}", partition.minNodes,
                              partition.maxNodes));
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

std::string smallestVmSize(const Hardware& wanted) {
  const auto rank = [](const scheduler::VmSize& size) {
    // The current general-purpose and memory series come first.
    const bool current =
        size.family == "standardDSv5Family" || size.family == "standardEDSv5Family";
    return std::tuple(size.gpus, !current, size.cores, size.memoryGiB);
  };
  const scheduler::VmSize* best = nullptr;
  for (const scheduler::VmSize& size : scheduler::knownVmSizes()) {
    const Hardware has = hardwareOf(size);
    if (has.cpus >= wanted.cpus && has.mebibytes >= wanted.mebibytes && has.gpus >= wanted.gpus &&
        (best == nullptr || rank(size) < rank(*best))) {
      best = &size;
    }
  }
  return best != nullptr ? best->name : "";
}

}  // namespace batchite::hpc
