#pragma once

#include <vector>

#include "hpc/batch/client.hpp"
#include "hpc/batch/pools.hpp"
#include "hpc/job.hpp"

namespace batchite::hpc {

/// The hidden commands of this program that a job's tasks run.
inline constexpr std::string_view runTaskCommand = "slurm-task";
inline constexpr std::string_view releaseCommand = "slurm-release";

/// What a task needs to start the job's script or command. It travels in the job's variables.
struct Launch {
  JobDescription job;
  std::string script;
  Words arguments;
  Variables exported;

  static Launch from(const Variables& taskVariables);
};

/// Returns the job's id. If it throws, the job does not run.
int submitJob(BatchClient& client, const Pool& pool, const Launch& launch);

/// The requests that `submitJob` would make for a new pool, and a job of this id.
std::vector<BatchRequest> planJob(const Account& account, const Partition& partition,
                                  const Launch& launch, int id, Time now);

int nextJobId(BatchClient& client);

}  // namespace batchite::hpc
