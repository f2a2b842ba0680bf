#include "hpc/batch/scaling.hpp"

#include <algorithm>

namespace batchite::hpc {

void addDemand(Demand& demand, const JobDescription& job, int runnableElements) {
  const int limit = job.elements().limit;
  demand.nodes += job.nodes * (limit > 0 ? std::min(limit, runnableElements) : runnableElements);
  demand.widestJob = std::max(demand.widestJob, job.nodes);
  demand.limited = demand.limited || limit > 0;
}

Demand demandOn(BatchClient& client, const Partition& partition, const std::vector<Job>& liveJobs) {
  Demand demand;
  for (const Job& job : liveJobs) {
    if (!equalNoCase(job.description.partition, partition.name)) continue;
    const bool counts = !job.ended && !job.disabled && demand.nodes < partition.maxNodes;
    addDemand(demand, job.description, counts ? unfinishedElements(client, job) : 0);
  }
  return demand;
}

}  // namespace batchite::hpc
