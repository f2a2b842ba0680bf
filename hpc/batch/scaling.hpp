#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hpc/batch/jobs.hpp"
#include "hpc/partition.hpp"

// A formula runs every five minutes, on samples that are up to a minute old. To get nodes sooner, a
// command writes what it knows into the formula, which makes Batch run it at once.

namespace batchite::hpc {

struct Demand {
  int nodes = 0;
  int widestJob = 1;
  bool limited = false;  ///< An array's limit holds back tasks, which Batch counts as pending.

  void add(const JobDescription& job, int runnableElements);
};

/// What the live jobs need of a partition. Counting stops at its most nodes.
Demand demandOn(BatchClient& client, const Partition& partition, const std::vector<Job>& liveJobs);

std::string scalingFormula(const Partition& partition, const Demand& demand, Time now);
/// Whether a formula has the partition's present bounds and kind of node.
bool keepsBounds(std::string_view formula, const Partition& partition);

}  // namespace batchite::hpc
