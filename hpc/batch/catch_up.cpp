#include "hpc/batch/catch_up.hpp"

#include <algorithm>
#include <chrono>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "hpc/batch/dependencies.hpp"
#include "hpc/batch/pools.hpp"
#include "hpc/batch/tasks.hpp"

namespace batchite::hpc {
namespace {

using PartitionNames = std::set<std::string, LessNoCase>;

constexpr auto formulaSpacing = std::chrono::seconds(30);

/// Returns whether it added any.
bool addReadyElements(BatchClient& client, Job& job, DependencyJudge& judge) {
  std::vector<int> ready;
  std::vector<Element> doomed;
  bool someWait = false;
  for (const Element& element : listElements(client, job)) {
    if (element.added) continue;
    const Readiness readiness = judge.judge(job, element.index);
    if (readiness == Readiness::now) {
      ready.push_back(element.index);
    } else if (readiness == Readiness::never && job.description.killOnInvalidDependency) {
      doomed.push_back(element);
    } else {
      someWait = true;
    }
  }
  if ((!ready.empty() || !doomed.empty()) && std::exchange(job.description.untouched, false))
    amendJob(client, job.id, [](Job& latest) { latest.description.untouched = false; });
  for (const Element& element : doomed) terminateElement(client, job, element);
  for (const BatchRequest& request : addTaskRequests(job.description, job.id, ready))
    sendWholly(client, request);
  if (!someWait) sendWholly(client, sealJobRequest(job.id));
  return !ready.empty();
}

/// Returns whether it did.
bool enableJob(BatchClient& client, Job& job) {
  for (;;) {
    // The request's condition keeps it from undoing a hold that arrived since we read the job.
    const BatchAnswer answer =
        client.send({"POST", jobPath(job.id) + "/enable", "", {{"If-Match", job.eTag}}},
                    {"ConditionNotMet", "JobCompleted", "JobBeingTerminated", "JobBeingDeleted",
                     "JobNotFound", "OperationInvalidForCurrentState"});
    if (answer.ok()) job.disabled = false;
    if (answer.error != "ConditionNotMet") return answer.ok();
    const std::optional<Job> latest = getJob(client, job.id);
    if (!latest || !latest->disabled) return false;
    const JobDescription& about = latest->description;
    if (about.held || about.cancelled || about.dependency != job.description.dependency ||
        about.begin != job.description.begin) {
      return false;
    }
    job = *latest;
  }
}

/// Returns whether the job has new work for its pool.
bool advanceJob(BatchClient& client, Job& job, DependencyJudge& judge) {
  const JobDescription& about = job.description;
  if (about.cancelled) {
    if (std::ranges::all_of(listElements(client, job), &Element::finished))
      terminateJob(client, job.id);
    return false;
  }
  if (about.held) return false;
  if (about.gradual) {
    const bool enabled = job.disabled && enableJob(client, job);
    return (!job.submitted && addReadyElements(client, job, judge)) || enabled;
  }
  if (!job.disabled || !job.submitted) return false;
  const Readiness readiness = judge.judge(job);
  if (readiness == Readiness::never && about.killOnInvalidDependency) {
    terminateJob(client, job.id);
    job.ended = true;
    job.disabled = false;
  }
  return readiness == Readiness::now && enableJob(client, job);
}

/// A job mostly depends on earlier ones, so one pass in order follows a chain of cancellations.
void advanceQueue(BatchClient& client, std::vector<Job>& jobs, DependencyJudge& judge,
                  std::string_view newWork) {
  PartitionNames withNewWork{std::string(newWork)};
  for (Job& job : jobs) {
    if (advanceJob(client, job, judge)) withNewWork.insert(job.description.partition);
  }
  for (const Pool& pool : listPools(client)) {
    const Partition& partition = pool.partition;
    // Tell the pool of new work even if it has room. Otherwise its formula might go by old samples
    // and shrink it while a task runs.
    const bool hasNewWork = withNewWork.contains(partition.name);
    const bool stale = !keepsBounds(pool.formula, partition);
    if (!pool.exists ||
        (!hasNewWork && !stale && client.now() < pool.changeTime + formulaSpacing)) {
      continue;
    }
    const Demand demand = demandOn(client, pool, jobs);
    if (stale || std::min(demand.nodes, partition.maxNodes) > (hasNewWork ? 0 : pool.targetNodes)) {
      wakePool(client, partition, demand);
    }
  }
}

}  // namespace

void catchUp(BatchClient& client, std::string_view newWork) {
  std::vector<Job> jobs = listLiveJobs(client);
  DependencyJudge judge(client, jobs);
  advanceQueue(client, jobs, judge, newWork);
}

void catchUpAfter(BatchClient& client, int id, int index, JobState state) {
  std::vector<Job> jobs = listLiveJobs(client);
  DependencyJudge judge(client, jobs);
  judge.assume(id, index, state);
  advanceQueue(client, jobs, judge, {});
}

}  // namespace batchite::hpc
