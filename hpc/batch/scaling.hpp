#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hpc/batch/jobs.hpp"
#include "hpc/partition.hpp"

namespace batchite::hpc {

using api::Demand;

void addDemand(Demand& demand, const JobDescription& job, int runnableElements);
/// What the live jobs need of a partition. Counting stops at its most nodes.
Demand demandOn(BatchClient& client, const Partition& partition, const std::vector<Job>& liveJobs);

}  // namespace batchite::hpc
