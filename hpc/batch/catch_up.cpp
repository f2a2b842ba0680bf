#include "hpc/batch/catch_up.hpp"

#include <algorithm>
#include <chrono>
#include <set>
#include <string>
#include <vector>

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

const DependencyJudge::Upstream& DependencyJudge::upstream(int id) {
  const auto [entry, added] = upstream_.try_emplace(id);
  Upstream& found = entry->second;
  if (added) found.job = findOwner(client_, id);
  if (added && found.job) found.elements = listElements(client_, *found.job);
  return found;
}

Readiness DependencyJudge::judge(const Dependency& dependency) {
  const auto& [job, elements] = upstream(dependency.job.number);
  if (!job) return Readiness::never;
  bool allStarted = true;
  bool allFinished = true;
  bool anyFailed = false;
  for (const Element& element : elements) {
    if (!names(dependency.job, *job, element)) continue;
    allStarted = allStarted && element.state != JobState::pending;
    allFinished = allFinished && element.finished();
    anyFailed = anyFailed || (element.finished() && element.state != JobState::completed);
  }
  using Kind = Dependency::Kind;
  if (dependency.kind == Kind::afterOk && anyFailed) return Readiness::never;
  if (!(dependency.kind == Kind::after ? allStarted : allFinished)) return Readiness::later;
  return dependency.kind == Kind::afterNotOk && !anyFailed ? Readiness::never : Readiness::now;
}

Readiness DependencyJudge::judgeSingleton(const Job& job) {
  const bool waits = std::ranges::any_of(liveJobs_, [&](const Job& other) {
    return other.id < job.id && other.description.name == job.description.name &&
           other.description.user == job.description.user &&
           !std::ranges::all_of(upstream(other.id).elements, &Element::finished);
  });
  return waits ? Readiness::later : Readiness::now;
}

Readiness DependencyJudge::judge(const Job& job) {
  const auto [list, anyOne] =
      parseDependencies(job.description.dependency).value_or(Dependencies{});
  Readiness all = anyOne && !list.empty() ? Readiness::never : Readiness::now;
  for (const Dependency& dependency : list) {
    const Readiness one =
        dependency.kind == Dependency::Kind::singleton ? judgeSingleton(job) : judge(dependency);
    all = anyOne ? std::max(all, one) : std::min(all, one);
  }
  return all;
}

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
