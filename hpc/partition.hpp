#pragma once

#include <string>
#include <string_view>

#include "api/partitions/partition.hpp"
#include "hpc/syntax/times.hpp"

namespace batchite::hpc {

using api::batchIdPrefix;
using api::builtInPartition;
using api::Hardware;
using api::Partition;
using api::poolId;

inline constexpr std::string_view clusterName = "batchite";

/// The smallest VM size that has all of this, or an empty name.
std::string smallestVmSize(const Hardware& wanted);

}  // namespace batchite::hpc
