#include "hpc/batch/jobs.hpp"

#include <algorithm>
#include <span>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "hpc/batch/stored_text.hpp"

namespace batchite::hpc {
namespace {

constexpr std::string_view jobMembers =
    "$select=id,state,stateTransitionTime,creationTime,eTag,metadata,onAllTasksComplete";
constexpr std::string_view ourJobs = "$filter=startswith(id,%27slurm-%27)";

std::optional<Time> timeIn(const Json& record, const char* member) {
  return parseTime(record.value(member, ""));
}

int numberOfJob(const Json& record) {
  const std::string id = record.value("id", "");
  const int number = parseCount(id.substr(std::min(id.size(), batchIdPrefix.size()))).value_or(0);
  return equalNoCase(id, batchJobId(number)) ? number : 0;
}

Job readJob(const Json& record) {
  const std::string state = record.value("state", "");
  const bool disabled = state == "disabled" || state == "disabling";
  NameValues metadata = metadataOf(record);
  JobDescription description = jobFromPairs(metadata);
  std::erase_if(metadata, [](const NameValue& pair) { return !pair.name.starts_with("steps"); });
  return {.id = numberOfJob(record),
          .description = std::move(description),
          .ended = !disabled && state != "active" && state != "enabling",
          .disabled = disabled,
          .submitted = equalNoCase(record.value("onAllTasksComplete", ""), "terminatejob"),
          .eTag = record.value("eTag", ""),
          .submitTime = timeIn(record, "creationTime").value_or(Time{}),
          .changeTime = timeIn(record, "stateTransitionTime").value_or(Time{}),
          .steps = std::move(metadata)};
}

std::vector<Job> listJobsWhere(BatchClient& client, std::string_view condition) {
  std::vector<Job> jobs;
  for (const Json& record :
       client.list(fmt::format("/jobs?{}&{}{}", jobMembers, ourJobs, condition))) {
    if (numberOfJob(record) != 0) jobs.push_back(readJob(record));
  }
  std::erase_if(jobs, [](const Job& job) { return job.description.skippedIds > 0; });
  std::ranges::sort(jobs, {}, &Job::id);
  return jobs;
}

void readOutcome(Element& element, const Json& execution) {
  const Json failure = execution.value("failureInfo", Json::object());
  const int code = execution.value("exitCode", 1);
  if (failure.value("code", "") == "TaskEnded") {
    // Batch uses one code for a time-out and a termination; only the message tells them apart.
    const bool timedOut = failure.dump().find("maximum execution time") != std::string::npos;
    element.state = timedOut ? JobState::timeout : JobState::cancelled;
    return;
  }
  element.state = failure.empty() ? JobState::completed : JobState::failed;
  (code < 0 ? element.signal : element.exitCode) = std::abs(code);
  if (!execution.contains("exitCode")) element.failure = failure.value("message", "");
}

void readTask(Element& element, const Json& task) {
  const Json execution = task.value("executionInfo", Json::object());
  const std::string state = task.value("state", "");
  element.added = true;
  element.restarts = execution.value("requeueCount", 0) + execution.value("retryCount", 0);
  if (state != "running" && state != "completed") return;
  element.state = JobState::running;
  element.start = timeIn(execution, "startTime");
  element.firstNodeId = task.value(Json::json_pointer("/nodeInfo/nodeId"), "");
  if (state == "running") return;
  element.end = timeIn(execution, "endTime");
  readOutcome(element, execution);
}

void readHolder(Element& element, const Json& task) {
  const std::string node = task.value(Json::json_pointer("/nodeInfo/nodeId"), "");
  if (task.value("state", "") != "active" && !node.empty()) element.otherNodeIds.push_back(node);
}

/// Applies the job's end or cancellation to its elements, since their tasks do not show it.
void applyCancellation(const Job& job, std::span<Element> elements) {
  const JobDescription& about = job.description;
  const std::vector<int> told =
      parseArraySpec(about.cancelledElements).value_or(ArraySpec{}).indices;
  for (Element& element : elements) {
    if (element.finished()) continue;
    // The tasks that a terminated job never ran stay active.
    if (job.ended || (about.cancelled && !element.underWay())) {
      element.state = JobState::cancelled;
      element.end = job.changeTime;
    } else if (element.underWay() &&
               (about.cancelled || std::ranges::binary_search(told, element.index))) {
      element.state = JobState::completing;
    }
  }
}

}  // namespace

std::string batchJobId(int id) {
  return fmt::format("{}{}", batchIdPrefix, id);
}

std::string jobPath(int id) {
  return "/jobs/" + batchJobId(id);
}

std::string taskId(int index, int node) {
  return node == 0 ? std::to_string(index) : fmt::format("{}-{}", index, node);
}

std::string taskPath(int id, int index, int node) {
  return fmt::format("{}/tasks/{}", jobPath(id), taskId(index, node));
}

std::string nodeName(std::string_view partition, std::string_view nodeId) {
  takePart(nodeId, "_");  // They are like `tvmps_HASH_d`.
  return fmt::format("{}-{}", partition, nodeId.substr(0, 8));
}

std::vector<Job> listJobs(BatchClient& client) {
  return listJobsWhere(client, "");
}

std::vector<Job> listLiveJobs(BatchClient& client) {
  auto jobs = listJobsWhere(client, "%20and%20state%20ne%20%27completed%27");
  std::erase_if(jobs, [](const Job& job) { return job.ended; });
  return jobs;
}

std::optional<Job> getJob(BatchClient& client, int id) {
  const BatchAnswer answer =
      client.send({"GET", fmt::format("{}?{}", jobPath(id), jobMembers)}, {"JobNotFound"});
  return answer.ok() ? std::optional(readJob(answer.json())) : std::nullopt;
}

int highestJobId(BatchClient& client, int most) {
  int highest = 0;
  for (const Json& record : client.list(fmt::format("/jobs?$select=id&{}", ourJobs))) {
    if (const int id = numberOfJob(record); id <= most) highest = std::max(highest, id);
  }
  return highest;
}

std::optional<Job> findOwner(BatchClient& client, int id) {
  auto job = getJob(client, id);
  if (!job) job = getJob(client, highestJobId(client, id));
  const bool owns = job && job->description.skippedIds == 0 &&
                    id - job->id < std::ssize(job->description.elements().indices);
  return owns ? job : std::nullopt;
}

std::vector<Element> listElements(BatchClient& client, const Job& job) {
  const std::vector<int> indices = job.description.elements().indices;
  std::vector<Element> elements;
  elements.reserve(indices.size());
  for (const int index : indices) {
    elements.push_back({.id = job.id + static_cast<int>(elements.size()),
                        .index = index,
                        .added = !job.description.gradual});
  }
  if (job.isUntouched()) return elements;
  for (const Json& task :
       client.list(jobPath(job.id) + "/tasks?$select=id,state,executionInfo,nodeInfo",
                   {"JobNotFound", "JobBeingDeleted"})) {
    const std::string id = task.value("id", "");
    std::string_view node = id;
    const int index = parseCount(takePart(node, "-")).value_or(-1);
    const auto element = std::ranges::lower_bound(elements, index, {}, &Element::index);
    if (element == elements.end() || element->index != index) continue;
    (node.empty() ? readTask : readHolder)(*element, task);
  }
  applyCancellation(job, elements);
  return elements;
}

Element getElement(BatchClient& client, const Job& job, int index) {
  const std::vector<int> indices = job.description.elements().indices;
  const auto place = std::ranges::lower_bound(indices, index) - indices.begin();
  Element element{.id = job.id + static_cast<int>(place), .index = index, .added = false};
  const BatchAnswer answer = client.send({"GET", taskPath(job.id, index)}, {"TaskNotFound"});
  if (answer.ok()) readTask(element, answer.json());
  if (element.underWay() && job.description.batchTasks() > 1) {
    for (const Json& holder :
         client.list(fmt::format("{}/tasks?$filter=startswith(id,%27{}-%27)&$select=state,nodeInfo",
                                 jobPath(job.id), index)))
      readHolder(element, holder);
  }
  applyCancellation(job, {&element, 1});
  return element;
}

bool names(const JobId& id, const Job& job, const Element& element) {
  if (id.indices.empty()) return id.number == job.id || id.number == element.id;
  return id.number == job.id && job.isArray() &&
         std::ranges::binary_search(id.indices, element.index);
}

int unfinishedElements(BatchClient& client, const Job& job) {
  const JobDescription& about = job.description;
  if (about.endsAtOnce()) return job.ended ? 0 : 1;
  const BatchAnswer answer = client.send({"GET", jobPath(job.id) + "/taskcounts"}, {"JobNotFound"});
  if (!answer.ok()) return 0;
  // The count of active tasks lags, so it is not used.
  return static_cast<int>(about.elements().indices.size()) -
         answer.json().value(Json::json_pointer("/taskCounts/completed"), 0) / about.batchTasks();
}

Words nodesOf(BatchClient& client, const Job& job, const Element& element) {
  if (element.firstNodeId.empty()) return {};
  const JobDescription& about = job.description;
  Words nodes{element.firstNodeId};
  nodes.insert(nodes.end(), element.otherNodeIds.begin(), element.otherNodeIds.end());
  if (about.nodes > about.batchTasks()) {
    for (const Json& subtask : client.list(taskPath(job.id, element.index) + "/subtasksinfo"))
      nodes.push_back(subtask.value(Json::json_pointer("/nodeInfo/nodeId"), ""));
  }
  for (std::string& node : nodes) node = nodeName(about.partition, node);
  return nodes;
}

bool sendIfLive(BatchClient& client, const BatchRequest& request) {
  return client
      .send(request, {"JobCompleted", "JobBeingTerminated", "JobBeingDeleted", "JobNotFound"})
      .ok();
}

bool amendJob(BatchClient& client, int id, const std::function<void(Job&)>& change) {
  for (;;) {
    std::optional<Job> job = getJob(client, id);
    if (!job || job->ended) return false;
    change(*job);
    NameValues pairs = toPairs(job->description);
    pairs.insert(pairs.end(), job->steps.begin(), job->steps.end());
    const Json patch{{"metadata", toMetadata(pairs)}};
    const BatchAnswer answer =
        client.send({"PATCH", jobPath(id), patch.dump(), {{"If-Match", job->eTag}}},
                    {"ConditionNotMet", "JobCompleted", "JobBeingTerminated", "JobBeingDeleted",
                     "JobNotFound"});
    if (answer.error != "ConditionNotMet") return answer.ok();
  }
}

void disableJob(BatchClient& client, int id) {
  sendIfLive(client, {"POST", jobPath(id) + "/disable", R"({"disableTasks": "wait"})"});
}

void terminateJob(BatchClient& client, int id) {
  sendIfLive(client, {"POST", jobPath(id) + "/terminate", R"({"terminateReason": "Cancelled"})"});
}

void setHeld(BatchClient& client, int id, bool held) {
  amendJob(client, id, [&](Job& job) {
    job.description.held = held;
    job.description.untouched = false;
  });
  if (held) disableJob(client, id);
}

}  // namespace batchite::hpc
