#pragma once

#include <string>
#include <string_view>

#include "base/text.hpp"
#include "hpc/syntax/times.hpp"

namespace batchite::hpc {

/// The partition that exists without any set-up.
inline constexpr std::string_view builtInPartition = "debug";
inline constexpr std::string_view clusterName = "batchite";

/// What one node has.
struct Hardware {
  int cpus = 0;
  int mebibytes = 0;
  int gpus = 0;
};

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

  /// Whether its nodes can work on one job together, which Batch allows only in small pools.
  [[nodiscard]] bool spansNodes() const { return maxNodes <= mostCommunicatingNodes; }

  static constexpr int mostCommunicatingNodes = 100;
};

/// Takes a `Key=Value` of `scontrol`, in any case. False if the key means nothing here; throws
/// `Refusal` for a bad value.
bool applySetting(Partition& partition, std::string_view key, std::string_view value);
/// Looks up the VM size, and throws `Refusal` unless the settings agree.
void completePartition(Partition& partition);
/// The settings from which `applySetting` makes the same partition.
NameValues settingsOf(const Partition& partition);

/// The smallest VM size that has all of this, or an empty name.
std::string smallestVmSize(const Hardware& wanted);

}  // namespace batchite::hpc
