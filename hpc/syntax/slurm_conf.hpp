#pragma once

#include <string_view>
#include <vector>

#include "hpc/job.hpp"
#include "hpc/syntax/words.hpp"

namespace batchite::hpc {

struct ImportedPartitions {
  std::vector<Partition> partitions;
  Words notes;  ///< What was left out or assumed.
};

/// Reads a `slurm.conf`, or what `scontrol show` prints for `config`, `partition` and `node`.
/// Throws `Refusal`, with the line.
ImportedPartitions parseSlurmConf(std::string_view saved);

}  // namespace batchite::hpc
