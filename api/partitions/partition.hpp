#pragma once

#include <algorithm>
#include <string>
#include <string_view>

#include "api/partitions/time_limit.hpp"
#include "base/text.hpp"
#include "scheduler/pools/vm_sizes.hpp"

// A Slurm partition as a Batch pool, for both the option `partitions` and the Slurm commands. The
// partition `gpu` is the pool `slurm-gpu`, whose metadata holds its settings. A node has a slot
// for each CPU, so that jobs share it.

namespace batchite::api {

/// The partition that exists without any set-up.
inline constexpr std::string_view builtInPartition = "debug";
/// Starts the ids of the pools and jobs that stand for Slurm's.
inline constexpr std::string_view batchIdPrefix = "slurm-";
/// The first api-version in which a pool can serve its oldest job first, as a cluster does.
inline constexpr std::string_view poolApiVersion = "2025-06-01";

/// What one node has.
struct Hardware {
  int cpus = 0;
  int mebibytes = 0;
  int gpus = 0;
};

Hardware hardwareOf(const scheduler::VmSize& size);

struct Partition {
  std::string name{builtInPartition};
  std::string vmSize = "Standard_D8s_v5";
  Hardware node;  ///< Filled in by `completePartition`, for a size in the catalogue.
  int minNodes = 0;
  int maxNodes = 4;
  int maxMinutes = noTimeLimit;
  int defaultMinutes = noTimeLimit;
  bool spot = false;
  bool isDefault = false;
  std::string state = "UP";

  [[nodiscard]] int slotsPerNode() const { return std::clamp(node.cpus, 1, mostSlots); }

  static constexpr int mostSlots = 256;
};

/// Takes a `Key=Value` of `scontrol`, in any case. False if the key means nothing here; throws
/// `std::invalid_argument` for a bad value.
bool applySetting(Partition& partition, std::string_view key, std::string_view value);
/// Looks up the VM size, and throws `std::invalid_argument` unless the settings agree.
void completePartition(Partition& partition);
/// The settings from which `applySetting` makes the same partition.
NameValues settingsOf(const Partition& partition);

/// What a command knows that the jobs need. A formula runs every five minutes, on samples that are
/// up to a minute old. To get nodes sooner, a command writes this into the formula, which makes
/// Batch run it at once.
struct Demand {
  int nodes = 0;
  bool limited = false;  ///< An array's limit holds back tasks, which Batch counts as pending.
};

std::string poolId(std::string_view partition);
/// The body of the request that adds its pool.
std::string poolBody(const Partition& partition, const Demand& demand, Time now);
std::string scalingFormula(const Partition& partition, const Demand& demand, Time now);
/// Whether a formula has the partition's present bounds and kind of node.
bool keepsBounds(std::string_view formula, const Partition& partition);

}  // namespace batchite::api
