#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string_view>
#include <vector>

#include "hpc/batch/jobs.hpp"

// Batch's dependencies stay within one job, and cannot tell `afterok` from `afterany` for the same
// task. So a job that depends on others waits as a disabled job, and whoever sees them end enables
// it.

namespace batchite::hpc {

/// Worst first.
enum class Readiness : std::uint8_t { never, later, now };

/// Reads each job that is depended on once.
class DependencyJudge {
 public:
  DependencyJudge(BatchClient& client, const std::vector<Job>& liveJobs)
      : client_(client), liveJobs_(liveJobs) {}

  Readiness judge(const Job& job);

 private:
  struct Upstream {
    std::optional<Job> job;
    std::vector<Element> elements;
  };

  const Upstream& upstream(int id);
  Readiness judge(const Dependency& dependency);
  Readiness judgeSingleton(const Job& job);

  BatchClient& client_;
  const std::vector<Job>& liveJobs_;
  std::map<int, Upstream> upstream_;
};

/// Enables the jobs whose dependencies are met, and wakes the pools that are short of nodes. Each
/// job's release task does this, and so do the commands. It keeps no state, and any number may run
/// at once. `newWork` names a partition that has just been given a job.
void catchUp(BatchClient& client, std::string_view newWork = {});

}  // namespace batchite::hpc
