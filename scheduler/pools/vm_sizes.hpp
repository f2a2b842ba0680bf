#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

namespace batchite::scheduler {

struct VmSize {
  std::string name;    ///< As Azure spells it: `Standard_D2s_v3`.
  std::string family;  ///< The name of its quota: `standardDSv3Family`.
  int cores = 1;
  double memoryGiB = 0;
  int gpus = 0;
};

/// Looks `name` up, in any case: first among the user's `extra` sizes, then in the catalogue.
std::optional<VmSize> findVmSize(std::string_view name, const std::vector<VmSize>& extra = {});

/// The sizes of pools with a `cloudServiceConfiguration`: those above, and `small` to `extralarge`.
std::optional<VmSize> findCloudServiceSize(std::string_view name,
                                           const std::vector<VmSize>& extra = {});

/// Every size in the catalogue.
const std::vector<VmSize>& knownVmSizes();

}  // namespace batchite::scheduler
