#include "hpc/batch/jobs.hpp"

#include <algorithm>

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
  return {.id = numberOfJob(record),
          .description = jobFromPairs(metadataOf(record)),
          .ended = !disabled && state != "active" && state != "enabling",
          .disabled = disabled,
          .submitted = equalNoCase(record.value("onAllTasksComplete", ""), "terminatejob"),
          .eTag = record.value("eTag", ""),
          .submitTime = timeIn(record, "creationTime").value_or(Time{}),
          .changeTime = timeIn(record, "stateTransitionTime").value_or(Time{})};
}

std::vector<Job> listJobsWhere(BatchClient& client, std::string_view condition) {
  std::vector<Job> jobs;
  for (const Json& record :
       client.list(fmt::format("/jobs?{}&{}{}", jobMembers, ourJobs, condition))) {
    if (numberOfJob(record) != 0) jobs.push_back(readJob(record));
  }
  std::ranges::sort(jobs, {}, &Job::id);
  return jobs;
}

void readOutcome(Element& element, const Json& execution) {
  const Json failure = execution.value("failureInfo", Json::object());
  const int code = execution.value("exitCode", 1);
  if (failure.value("code", "") == "TaskEnded") {
    // Batch has one code for both, and tells them apart in words.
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
  element.restarts = execution.value("requeueCount", 0);
  if (state != "running" && state != "completed") return;
  element.state = JobState::running;
  element.start = timeIn(execution, "startTime");
  element.firstNodeId = task.value(Json::json_pointer("/nodeInfo/nodeId"), "");
  if (state == "running") return;
  element.end = timeIn(execution, "endTime");
  readOutcome(element, execution);
}

}  // namespace

std::string batchJobId(int id) {
  return fmt::format("{}{}", batchIdPrefix, id);
}

std::string jobPath(int id) {
  return "/jobs/" + batchJobId(id);
}

std::string taskPath(const Job& job, const Element& element) {
  return fmt::format("{}/tasks/{}", jobPath(job.id), element.index);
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
  if (auto job = getJob(client, id)) return job;
  auto array = getJob(client, highestJobId(client, id));
  if (array && id - array->id >= std::ssize(array->description.elements().indices)) array.reset();
  return array;
}

std::vector<Element> listElements(BatchClient& client, const Job& job) {
  const std::vector<int> indices = job.description.elements().indices;
  std::vector<Element> elements;
  elements.reserve(indices.size());
  for (const int index : indices) {
    elements.push_back({.id = job.id + static_cast<int>(elements.size()), .index = index});
  }
  for (const Json& task :
       client.list(jobPath(job.id) + "/tasks?$select=id,state,executionInfo,nodeInfo",
                   {"JobNotFound", "JobBeingDeleted"})) {
    const int index = parseCount(task.value("id", "")).value_or(-1);
    const auto element = std::ranges::lower_bound(elements, index, {}, &Element::index);
    if (element != elements.end() && element->index == index) readTask(*element, task);
  }
  // The tasks that a terminated job never ran stay active.
  for (Element& element : elements) {
    if (!job.ended || element.finished()) continue;
    element.state = JobState::cancelled;
    element.end = job.changeTime;
  }
  return elements;
}

bool names(const JobId& id, const Job& job, const Element& element) {
  if (id.indices.empty()) return id.number == job.id || id.number == element.id;
  return id.number == job.id && job.isArray() &&
         std::ranges::binary_search(id.indices, element.index);
}

int unfinishedElements(BatchClient& client, const Job& job) {
  const BatchAnswer answer = client.send({"GET", jobPath(job.id) + "/taskcounts"}, {"JobNotFound"});
  if (!answer.ok()) return 0;
  // The count of active tasks lags, so it is not used.
  return static_cast<int>(job.description.elements().indices.size()) -
         answer.json().value(Json::json_pointer("/taskCounts/completed"), 0);
}

Words nodesOfTask(BatchClient& client, const std::string& path, const JobDescription& job,
                  std::string_view firstNodeId) {
  if (firstNodeId.empty()) return {};
  Words nodes{nodeName(job.partition, firstNodeId)};
  if (job.nodes == 1) return nodes;
  for (const Json& subtask : client.list(path + "/subtasksinfo")) {
    nodes.push_back(
        nodeName(job.partition, subtask.value(Json::json_pointer("/nodeInfo/nodeId"), "")));
  }
  return nodes;
}

void cancelJob(BatchClient& client, int id) {
  client.send({"POST", jobPath(id) + "/terminate", R"({"terminateReason": "Cancelled"})"},
              {"JobCompleted", "JobBeingTerminated", "JobBeingDeleted", "JobNotFound"});
}

void cancelElement(BatchClient& client, const Job& job, const Element& element) {
  client.send({"POST", taskPath(job, element) + "/terminate"}, {"TaskCompleted"});
}

void setHeld(BatchClient& client, Job job, bool held) {
  job.description.held = held;
  const Json change{{"metadata", toMetadata(toPairs(job.description))}};
  client.send({"PATCH", jobPath(job.id), change.dump()});
  if (held) client.send({"POST", jobPath(job.id) + "/disable", R"({"disableTasks": "wait"})"});
}

}  // namespace batchite::hpc
