#include "hpc/batch/catch_up.hpp"

#include <algorithm>
#include <chrono>
#include <set>
#include <string>
#include <vector>

#include "hpc/batch/dependencies.hpp"
#include "hpc/batch/pools.hpp"

namespace batchite::hpc {
namespace {

using PartitionNames = std::set<std::string, LessNoCase>;

constexpr auto formulaSpacing = std::chrono::seconds(30);

/// A job depends only on earlier ones, so one pass in order follows a chain of cancellations.
void releaseJobs(BatchClient& client, std::vector<Job>& jobs, PartitionNames& withNewWork) {
  DependencyJudge judge(client, jobs);
  for (Job& job : jobs) {
    if (!job.disabled || !job.submitted || job.description.held) continue;
    const Readiness readiness = judge.judge(job);
    if (readiness == Readiness::never && job.description.killOnInvalidDependency) {
      cancelJob(client, job.id);
    } else if (readiness == Readiness::now) {
      // The condition keeps this from undoing a hold that came in between.
      job.disabled =
          !client
               .send({"POST", jobPath(job.id) + "/enable", "", {{"If-Match", job.eTag}}},
                     {"ConditionNotMet", "JobCompleted", "JobBeingTerminated", "JobBeingDeleted",
                      "JobNotFound", "OperationInvalidForCurrentState"})
               .ok();
      withNewWork.insert(job.description.partition);
    }
  }
}

}  // namespace

void catchUp(BatchClient& client, std::string_view newWork) {
  std::vector<Job> jobs = listLiveJobs(client);
  PartitionNames withNewWork{std::string(newWork)};
  releaseJobs(client, jobs, withNewWork);
  for (const Pool& pool : listPools(client)) {
    const Partition& partition = pool.partition;
    // Even a pool that has room is told of new work, or old samples might shrink it under a task.
    const bool hasNewWork = withNewWork.contains(partition.name);
    const bool stale = !keepsBounds(pool.formula, partition);
    if (!pool.exists ||
        (!hasNewWork && !stale && client.now() < pool.changeTime + formulaSpacing)) {
      continue;
    }
    const Demand demand = demandOn(client, partition, jobs);
    if (stale || std::min(demand.nodes, partition.maxNodes) > (hasNewWork ? 0 : pool.targetNodes)) {
      wakePool(client, partition, demand);
    }
  }
}

}  // namespace batchite::hpc
