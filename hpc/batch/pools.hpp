#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "hpc/batch/client.hpp"
#include "hpc/batch/jobs.hpp"

namespace batchite::hpc {

using api::Demand;

struct Pool {
  Partition partition;
  bool exists = false;  ///< The built-in partition gets its pool with its first job.
  int slotsPerNode = 1;
  int nodes = 0;
  int targetNodes = 0;
  std::string formula;
  Time changeTime;  ///< When it was last changed after its creation.
};

std::string poolPath(std::string_view partition);

/// The pool that the built-in partition gets with its first job.
Pool builtInPool();
/// With the built-in one, and with exactly one default.
std::vector<Pool> listPools(BatchClient& client);
/// An empty name means the default.
const Pool* findPool(const std::vector<Pool>& pools, std::string_view partition);

/// What a job needs of a pool that has no other work.
Demand demandOf(const JobDescription& job, const Pool& pool, int runnableElements);
/// What the live jobs need of a pool. Counting stops at its most nodes.
Demand demandOn(BatchClient& client, const Pool& pool, const std::vector<Job>& liveJobs);
/// Whether the job waits only for its `--begin` time, and that comes before the formula's next run
/// would notice it.
bool beginsSoon(const JobDescription& job, Time now);

BatchRequest addPoolRequest(const Partition& partition, const Demand& demand, Time now);

/// Has Batch bring the pool up to `demand` now. False if it will not yet: it takes one formula in
/// 30 s, and none during a resize.
bool wakePool(BatchClient& client, const Partition& partition, Demand demand);

/// Throws `Refusal` if jobs are in the way of the change.
void checkChange(BatchClient& client, const Pool& pool, const Partition& changed);
/// Creates or changes its pool. `voice` tells of any wait.
void savePartition(BatchClient& client, const Partition& partition, const Voice& voice);
void deletePartition(BatchClient& client, const Pool& pool);

}  // namespace batchite::hpc
