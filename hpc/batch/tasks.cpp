#include "hpc/batch/tasks.hpp"

#include <algorithm>
#include <chrono>
#include <string>

#include <nlohmann/json.hpp>

#include "api/partitions/cluster_commands.hpp"
#include "hpc/refusal.hpp"

namespace batchite::hpc {
namespace {

constexpr int maxCollectionAttempts = 5;

/// The command line is fixed, so that no user's text is ever parsed as one.
Json taskRunning(std::string_view command, const JobDescription& job) {
  return {{"commandLine", api::clusterCommandLine(programPath(), command)},
          {"requiredSlots", job.slots}};
}

Json scriptTask(const JobDescription& job) {
  Json task = taskRunning(api::runTaskCommand, job);
  if (job.minutes != noTimeLimit) {
    task["constraints"]["maxWallClockTime"] = formatDuration(std::chrono::minutes(job.minutes));
  }
  if (job.endsAtOnce()) {
    const Json end{{"jobAction", "terminate"}};
    task["exitConditions"] = {{"exitCodes", Json::array({{{"code", 0}, {"exitOptions", end}}})},
                              {"default", end}};
  }
  return task;
}

std::vector<BatchRequest> collections(const JobDescription& job, int id,
                                      const std::vector<int>& indices, const Json& more) {
  const Json script = scriptTask(job);
  const Json holder = taskRunning(api::holdCommand, job);
  std::vector<BatchRequest> requests;
  Json tasks = Json::array();
  for (const int index : indices) {
    for (int node = job.nodes - 1; node >= 0; --node) {
      Json& task = tasks.emplace_back(node == 0 ? script : holder);
      task["id"] = taskId(index, node);
      task.update(more);
    }
    if (std::ssize(tasks) + job.nodes <= tasksInCollection && index != indices.back()) continue;
    requests.push_back({"POST", jobPath(id) + "/addtaskcollection", Json{{"value", tasks}}.dump()});
    tasks.clear();
  }
  return requests;
}

}  // namespace

std::vector<BatchRequest> addTaskRequests(const JobDescription& job, int id,
                                          const std::vector<int>& indices) {
  return collections(job, id, indices, Json::object());
}

BatchRequest sealJobRequest(int id) {
  return {"PATCH", jobPath(id), R"({"onAllTasksComplete": "terminatejob"})"};
}

void sendWholly(BatchClient& client, const BatchRequest& request) {
  for (int attempt = 1;; ++attempt) {
    // A short job can end before its submission is complete, so these two codes are no error.
    const Json answer = client.send(request, {"JobCompleted", "JobBeingTerminated"}).json();
    if (!answer.is_object()) return;
    const Json results = answer.value("value", Json::array());
    const auto failed = std::ranges::find_if(results, [](const Json& result) {
      return !isOneOf(result.value(Json::json_pointer("/error/code"), "TaskExists"),
                      "TaskExists JobCompleted JobBeingTerminated");
    });
    if (failed == results.end()) return;
    if (!equalNoCase(failed->value("status", ""), "servererror") ||
        attempt == maxCollectionAttempts) {
      throw Refusal("Batch refused a task: " + failed->at("error").dump());
    }
  }
}

void terminateElement(BatchClient& client, const Job& job, const Element& element) {
  if (!element.added) {
    const Json blocked{{"dependsOn", {{"taskIds", Json::array({"never"})}}}};
    sendWholly(client, collections(job.description, job.id, {element.index}, blocked).front());
  }
  for (int node = 0; node < job.description.batchTasks(); ++node) {
    client.send({"POST", taskPath(job.id, element.index, node) + "/terminate"},
                {"TaskCompleted", "JobCompleted", "JobBeingTerminated"});
  }
}

void reactivateElement(BatchClient& client, const Job& job, const Element& element) {
  for (int node = job.description.batchTasks() - 1; node >= 0; --node)
    client.send({"POST", taskPath(job.id, element.index, node) + "/reactivate"});
}

void limitTask(BatchClient& client, const std::string& path, Duration longest, bool again) {
  const BatchAnswer task = client.send({"GET", path + "?$select=executionInfo"}, {"TaskNotFound"});
  if (!task.ok()) return;
  const int retries = task.json().value(Json::json_pointer("/executionInfo/retryCount"), 0);
  Json constraints{{"maxTaskRetryCount", again ? retries + 1 : retries}};
  if (longest != Duration::zero()) constraints["maxWallClockTime"] = formatDuration(longest);
  client.send({"PUT", path, Json{{"constraints", constraints}}.dump()}, {"TaskCompleted"});
}

}  // namespace batchite::hpc
