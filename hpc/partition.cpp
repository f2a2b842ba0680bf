#include "hpc/partition.hpp"

#include <tuple>

namespace batchite::hpc {

std::string smallestVmSize(const Hardware& wanted) {
  const auto rank = [](const scheduler::VmSize& size) {
    // The current general-purpose and memory series come first.
    const bool current =
        size.family == "standardDSv5Family" || size.family == "standardEDSv5Family";
    return std::tuple(size.gpus, !current, size.cores, size.memoryGiB);
  };
  const scheduler::VmSize* best = nullptr;
  for (const scheduler::VmSize& size : scheduler::knownVmSizes()) {
    const Hardware has = api::hardwareOf(size);
    if (has.cpus >= wanted.cpus && has.mebibytes >= wanted.mebibytes && has.gpus >= wanted.gpus &&
        (best == nullptr || rank(size) < rank(*best))) {
      best = &size;
    }
  }
  return best != nullptr ? best->name : "";
}

}  // namespace batchite::hpc
