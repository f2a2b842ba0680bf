#include "hpc/batch/submission.hpp"

#include <algorithm>
#include <chrono>
#include <exception>
#include <iomanip>
#include <limits>
#include <sstream>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/http/message.hpp"
#include "hpc/batch/catch_up.hpp"
#include "hpc/batch/stored_text.hpp"
#include "hpc/refusal.hpp"

namespace batchite::hpc {
namespace {

constexpr std::size_t tasksInCollection = 100;
constexpr int maxCollectionAttempts = 5;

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

/// No text of the user's is on a command line.
std::string commandLineFor(std::string_view command) {
  std::ostringstream line;
  line << std::quoted(programPath()) << ' ' << command;
  return line.str();
}

Json jobVariables(const Account& account, const Launch& launch) {
  Variables variables = account.variables();
  storeList(variables, "DESCRIPTION", toEntries(toPairs(launch.job)));
  storeList(variables, "SCRIPT", {launch.script});
  storeList(variables, "ARGUMENTS", launch.arguments);
  storeList(variables, "EXPORTS", toEntries(launch.exported));
  Json settings = Json::array();
  for (const auto& [name, value] : variables)
    settings.push_back({{"name", name}, {"value", value}});
  return settings;
}

BatchRequest addJobRequest(const Account& account, const Launch& launch, int id) {
  Json job{{"id", batchJobId(id)},
           {"poolInfo", {{"poolId", poolId(launch.job.partition)}}},
           {"metadata", toMetadata(toPairs(launch.job))},
           {"commonEnvironmentSettings", jobVariables(account, launch)},
           // Batch has no release task without one.
           {"jobPreparationTask", {{"commandLine", "/bin/true"}, {"waitForSuccess", false}}},
           {"jobReleaseTask", {{"commandLine", commandLineFor(releaseCommand)}}}};
  if (const int limit = launch.job.elements().limit; limit > 0) job["maxParallelTasks"] = limit;
  BatchRequest request{"POST", "/jobs", job.dump()};
  if (request.body.size() > api::maxBodyBytes) {
    throw Refusal(
        "The script and its variables take more than the 1 MiB that Batch allows a request");
  }
  return request;
}

/// An array that takes several requests waits too, so that all of it runs or none.
bool startsDisabled(const JobDescription& job) {
  return job.startsHeld() || job.elements().indices.size() > tasksInCollection;
}

/// All that follows the job's creation.
std::vector<BatchRequest> fillJobRequests(const JobDescription& job, int id) {
  std::vector<BatchRequest> requests;
  if (startsDisabled(job)) {
    requests.push_back({"POST", jobPath(id) + "/disable", R"({"disableTasks": "wait"})"});
  }
  Json task{{"commandLine", commandLineFor(runTaskCommand)}};
  if (job.minutes != noTimeLimit) {
    task["constraints"]["maxWallClockTime"] = formatDuration(std::chrono::minutes(job.minutes));
  }
  if (job.nodes > 1) {
    task["multiInstanceSettings"] = {{"numberOfInstances", job.nodes},
                                     {"coordinationCommandLine", "/bin/true"}};
  }
  const std::vector<int> indices = job.elements().indices;
  Json tasks = Json::array();
  for (const int index : indices) {
    task["id"] = std::to_string(index);
    tasks.push_back(task);
    if (tasks.size() < tasksInCollection && index != indices.back()) continue;
    requests.push_back({"POST", jobPath(id) + "/addtaskcollection", Json{{"value", tasks}}.dump()});
    tasks.clear();
  }
  requests.push_back({"PATCH", jobPath(id), R"({"onAllTasksComplete": "terminatejob"})"});
  return requests;
}

/// A collection can fail in part. The tasks that an earlier attempt added do no harm.
void sendWholly(BatchClient& client, const BatchRequest& request) {
  for (int attempt = 1;; ++attempt) {
    const Json answer = client.send(request).json();
    if (!answer.is_object()) return;
    const Json results = answer.value("value", Json::array());
    const auto failed = std::ranges::find_if(results, [](const Json& result) {
      return result.value(Json::json_pointer("/error/code"), "TaskExists") != "TaskExists";
    });
    if (failed == results.end()) return;
    if (!equalNoCase(failed->value("status", ""), "servererror") ||
        attempt == maxCollectionAttempts) {
      throw Refusal("Batch refused a task: " + failed->at("error").dump());
    }
  }
}

int idAfter(const Job& job) {
  return job.id + static_cast<int>(job.description.elements().indices.size());
}

/// Everyone who sees the same last job tries the same id, and Batch gives it to one of them.
int claimJobId(BatchClient& client, const Launch& launch) {
  for (int id = nextJobId(client);;) {
    const BatchRequest request = addJobRequest(client.account(), launch, id);
    if (client.send(request, {"JobExists", "JobBeingDeleted", "JobCompleted", "JobBeingTerminated"})
            .ok()) {
      return id;
    }
    const std::optional<Job> winner = getJob(client, id);
    if (winner && winner->description.token == launch.job.token) return id;
    if (winner) id = idAfter(*winner);
  }
}

Demand demandOf(const JobDescription& job) {
  Demand demand;
  addDemand(demand, job, job.startsHeld() ? 0 : static_cast<int>(job.elements().indices.size()));
  return demand;
}

}  // namespace

Launch Launch::from(const Variables& taskVariables) {
  const Words script = storedList(taskVariables, "SCRIPT");
  if (script.empty()) throw Refusal("This command is run by the tasks that sbatch and srun add");
  Launch launch{.job = jobFromPairs(fromEntries(storedList(taskVariables, "DESCRIPTION"))),
                .script = script.front(),
                .arguments = storedList(taskVariables, "ARGUMENTS")};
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

int submitJob(BatchClient& client, const Pool& pool, const Launch& launch) {
  const bool created =
      !pool.exists &&
      client
          .send(addPoolRequest(pool.partition, demandOf(launch.job), client.now()), {"PoolExists"})
          .ok();
  const int id = claimJobId(client, launch);
  try {
    for (const BatchRequest& request : fillJobRequests(launch.job, id)) sendWholly(client, request);
    if (!created || startsDisabled(launch.job)) catchUp(client, pool.partition.name);
  } catch (const std::exception&) {
    cancelJob(client, id);
    throw;
  }
  return id;
}

std::vector<BatchRequest> planJob(const Account& account, const Partition& partition,
                                  const Launch& launch, int id, Time now) {
  std::vector<BatchRequest> requests = fillJobRequests(launch.job, id);
  requests.insert(requests.begin(), {addPoolRequest(partition, demandOf(launch.job), now),
                                     addJobRequest(account, launch, id)});
  if (startsDisabled(launch.job) && !launch.job.startsHeld()) {
    requests.push_back({"POST", jobPath(id) + "/enable"});
  }
  return requests;
}

}  // namespace batchite::hpc
