#include "hpc/batch/submission.hpp"

#include <algorithm>
#include <exception>
#include <limits>
#include <optional>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/http/message.hpp"
#include "api/partitions/cluster_commands.hpp"
#include "hpc/batch/alarms.hpp"
#include "hpc/batch/catch_up.hpp"
#include "hpc/batch/dependencies.hpp"
#include "hpc/batch/stored_text.hpp"
#include "hpc/batch/tasks.hpp"
#include "hpc/refusal.hpp"

namespace batchite::hpc {
namespace {

Words toEntries(const auto& pairs) {
  Words entries;
  for (const auto& [name, value] : pairs) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

NameValues fromEntries(const Words& entries) {
  NameValues pairs;
  for (std::string_view value : entries) {
    const std::string name(takePart(value, "="));
    pairs.push_back({name, std::string(value)});
  }
  return pairs;
}

Json jobVariables(const Launch& launch) {
  Variables variables;
  storeList(variables, "SCRIPT", {launch.script});
  storeList(variables, "ARGUMENTS", launch.arguments);
  storeList(variables, "EXPORTS", toEntries(launch.exported));
  Json settings = Json::array();
  for (const auto& [name, value] : variables)
    settings.push_back({{"name", name}, {"value", value}});
  return settings;
}

Json bareJob(const JobDescription& about, int id) {
  return {{"id", batchJobId(id)},
          {"poolInfo", {{"poolId", poolId(about.partition)}}},
          {"metadata", toMetadata(toPairs(about))}};
}

BatchRequest addJobRequest(const JobDescription& about, const Launch& launch, int id) {
  Json job = bareJob(about, id);
  job["commonEnvironmentSettings"] = jobVariables(launch);
  job["jobPreparationTask"] = {{"commandLine", api::preparationCommandLine},
                               {"waitForSuccess", false}};
  job["jobReleaseTask"] = {
      {"commandLine", api::clusterCommandLine(programPath(), api::releaseCommand)}};
  if (about.endsAtOnce()) job["onTaskFailure"] = "performexitoptionsjobaction";
  if (about.gradual) job["usesTaskDependencies"] = true;
  if (const std::int64_t limit = about.elements().limit; limit > 0)
    job["maxParallelTasks"] = std::min<std::int64_t>(limit, maxArraySize) * about.nodes;
  BatchRequest request{"POST", "/jobs", job.dump()};
  if (request.body.size() > api::maxBodyBytes) {
    throw Refusal(
        "The script and its variables take more than the 1 MiB that Batch allows a request");
  }
  return request;
}

/// An array that takes several requests to add starts disabled too, so that either all of it runs
/// or none.
bool startsDisabled(const JobDescription& job) {
  return !job.gradual &&
         (job.startsHeld() || std::ssize(job.elements().indices) * job.nodes > tasksInCollection);
}

/// All that follows the job's creation.
std::vector<BatchRequest> fillJobRequests(const JobDescription& job, int id) {
  if (job.gradual) return {};
  std::vector<BatchRequest> requests = addTaskRequests(job, id, job.elements().indices);
  if (startsDisabled(job)) {
    requests.insert(requests.begin(),
                    {"POST", jobPath(id) + "/disable", R"({"disableTasks": "wait"})"});
  }
  requests.push_back(sealJobRequest(id));
  return requests;
}

int idAfter(const Job& job) {
  const int own = static_cast<int>(job.description.elements().indices.size());
  return job.id + std::max(own, job.description.skippedIds);
}

/// Commands that see the same last job try the same id, and Batch gives it to only one of them. To
/// skip ids, a command claims them too, with an empty placeholder job.
int claimJobId(BatchClient& client, const JobDescription& job, const Launch& launch,
               const std::function<bool(int)>& isUsable) {
  for (int id = nextJobId(client);;) {
    JobDescription gap{.partition = job.partition};
    while (!isUsable(id + gap.skippedIds)) ++gap.skippedIds;
    const bool skips = gap.skippedIds > 0;
    const BatchAnswer answer =
        client.send(skips ? BatchRequest{"POST", "/jobs", bareJob(gap, id).dump()}
                          : addJobRequest(job, launch, id),
                    {"JobExists", "JobBeingDeleted", "JobCompleted", "JobBeingTerminated"});
    if (answer.ok() && !skips) return id;
    const std::optional<Job> winner = getJob(client, id);
    if (!winner) continue;
    if (winner->description.token == job.token) return id;
    if (winner->description.skippedIds > 0) terminateJob(client, id);
    id = idAfter(*winner);
  }
}

Demand firstDemand(const JobDescription& job, const Pool& pool, Time now) {
  const bool waits = job.startsHeld() && !beginsSoon(job, now);
  return demandOf(job, pool, waits ? 0 : static_cast<int>(job.elements().indices.size()));
}

/// Whether the job certainly cannot start yet. It avoids reading the whole queue, which a long
/// chain of dependencies would otherwise do for each job.
bool surelyWaits(BatchClient& client, const JobDescription& job, int id) {
  if (job.held) return true;
  if (job.gradual || job.dependency.empty()) return false;
  const std::vector<Job> noOthers;
  return DependencyJudge(client, noOthers).judge({.id = id, .description = job}) ==
         Readiness::later;
}

}  // namespace

Launch Launch::from(const Variables& taskVariables) {
  const Words script = storedList(taskVariables, "SCRIPT");
  if (script.empty()) throw Refusal("This command is run by the tasks that sbatch and srun add");
  Launch launch{.script = script.front(), .arguments = storedList(taskVariables, "ARGUMENTS")};
  for (const auto& [name, value] : fromEntries(storedList(taskVariables, "EXPORTS"))) {
    launch.exported[name] = value;
  }
  return launch;
}

int nextJobId(BatchClient& client) {
  const int highest = highestJobId(client, std::numeric_limits<int>::max());
  const auto last = highest > 0 ? getJob(client, highest) : std::nullopt;
  return last ? idAfter(*last) : highest + 1;
}

int submitJob(BatchClient& client, const Pool& pool, JobDescription job, const Launch& launch,
              const std::function<bool(int)>& isUsable) {
  job.untouched = startsDisabled(job) || job.gradual;
  const Demand demand = firstDemand(job, pool, client.now());
  const bool created =
      !pool.exists &&
      client.send(addPoolRequest(pool.partition, demand, client.now()), {"PoolExists"}).ok();
  const int id = claimJobId(client, job, launch, isUsable);
  try {
    for (const BatchRequest& request : fillJobRequests(job, id)) sendWholly(client, request);
    setAlarm(client, job, id);
    watchUpstream(client, job);
    const bool onItsWay = created && !startsDisabled(job) && !job.gradual;
    if (!onItsWay && !surelyWaits(client, job, id)) catchUp(client, pool.partition.name);
  } catch (const std::exception&) {
    terminateJob(client, id);
    throw;
  }
  return id;
}

std::vector<BatchRequest> planJob(const Pool& pool, const JobDescription& job, const Launch& launch,
                                  int id, Time now) {
  std::vector<BatchRequest> requests = fillJobRequests(job, id);
  requests.insert(requests.begin(),
                  {addPoolRequest(pool.partition, firstDemand(job, pool, now), now),
                   addJobRequest(job, launch, id)});
  if (!job.begin.empty()) requests.push_back(addAlarmRequest(job, id));
  if (startsDisabled(job) && !job.startsHeld())
    requests.push_back({"POST", jobPath(id) + "/enable"});
  return requests;
}

}  // namespace batchite::hpc
