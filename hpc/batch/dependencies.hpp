#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

#include "hpc/batch/jobs.hpp"

namespace batchite::hpc {

/// Worst first.
enum class Readiness : std::uint8_t { never, later, now };

/// Decides whether jobs' dependencies are met. It reads each job that they name at most once.
class DependencyJudge {
 public:
  /// `liveJobs` are jobs that have been read already, in the order of their ids. Only the
  /// dependency `singleton` needs the list to be complete.
  DependencyJudge(BatchClient& client, const std::vector<Job>& liveJobs)
      : client_(client), liveJobs_(liveJobs) {}

  /// For the whole job, or for the element with this index.
  Readiness judge(const Job& job, std::optional<int> index = std::nullopt);

  /// For an element that is about to end in this state.
  void assume(int id, int index, JobState state);

 private:
  struct Upstream {
    std::optional<Job> job;
    std::optional<std::vector<Element>> elements;
  };

  Upstream& upstream(int id);
  std::vector<Element>& elementsOf(Upstream& upstream);
  Readiness judge(const Dependency& dependency, std::optional<int> index);
  Readiness judgeSingleton(const Job& job);

  BatchClient& client_;
  const std::vector<Job>& liveJobs_;
  std::map<int, Upstream> upstream_;
};

/// Throws `Rejection` unless it can be read, and names only jobs that exist.
void checkDependencies(BatchClient& client, const std::string& text,
                       const std::string& origin = {});

/// Whether its `--begin` time is still to come.
bool beginsLater(const JobDescription& job, Time now);

/// If this job needs it, marks the jobs that it depends on as `watched`. Those then check the queue
/// when they start and when each element ends.
void watchUpstream(BatchClient& client, const JobDescription& job);

}  // namespace batchite::hpc
