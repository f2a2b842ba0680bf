#include "api/batch/output.hpp"

#include <algorithm>

#include "base/quick_text.hpp"

namespace batchite::api::batch {
namespace {

void writeProblemMembers(JsonWriter& json, const scheduler::Problem& problem,
                         std::string_view pairsName) {
  json.member("code", problem.code).member("message", problem.message);
  if (problem.details.empty()) return;
  json.key(pairsName).beginArray();
  for (const auto& [name, value] : problem.details) {
    json.beginObject().member("name", name).member("value", value).endObject();
  }
  json.endArray();
}

void writeContainerInfo(JsonWriter& json, const scheduler::Execution& execution) {
  const scheduler::Problem* failure = execution.failure.get();
  if (const auto& id = execution.extras->containerId) {
    json.key("containerInfo").beginObject().member("containerId", *id);
    json.member("state", "exited").endObject();
  } else if (failure != nullptr && failure->code.starts_with("ContainerInvalid") &&
             failure->details.size() == 1) {
    // The task asked for a container, which could not be created.
    json.key("containerInfo").beginObject().member("error", failure->details.front().value);
    json.endObject();
  }
}

}  // namespace

double gibibytes(std::int64_t bytes) {
  return static_cast<double>(bytes) / (1U << 30U);
}

std::string poolPath(std::string_view pool) {
  return "/pools/" + std::string(pool);
}
std::string nodePath(std::string_view pool, std::string_view node) {
  return concatenate({"/pools/", pool, "/nodes/", node});
}
std::string jobPath(std::string_view job) {
  return "/jobs/" + std::string(job);
}
std::string taskPath(std::string_view job, std::string_view task) {
  return concatenate({"/jobs/", job, "/tasks/", task});
}
std::string schedulePath(std::string_view schedule) {
  return "/jobschedules/" + std::string(schedule);
}

void writeIdentity(JsonWriter& json, std::string_view id, const std::string& url, Time created,
                   Time modified) {
  writeIdentity(json, id, {std::string_view(url)}, created, modified);
}

void writeIdentity(JsonWriter& json, std::string_view id,
                   std::initializer_list<std::string_view> url, Time created, Time modified) {
  json.member("id", id).joined("url", url).member("eTag", eTagOf(modified));
  json.member("lastModified", modified).member("creationTime", created);
}

void writeFailure(JsonWriter& json, const scheduler::Problem& problem) {
  json.beginObject().member("category", problem.serverError ? "ServerError" : "UserError");
  writeProblemMembers(json, problem, "details");
  json.endObject();
}

void writeProblem(JsonWriter& json, const scheduler::Problem& problem, std::string_view pairsName) {
  writeProblemMembers(json.beginObject(), problem, pairsName);
  json.endObject();
}

std::optional<std::string_view> resultOf(const scheduler::Execution& execution) {
  if (!execution.end) return std::nullopt;
  return execution.failure ? "failure" : "success";
}

std::optional<std::string_view> specialStateOf(const scheduler::Execution& execution) {
  return execution.end ? "completed" : "running";
}

void writeExecution(JsonWriter& json, const scheduler::Execution& execution, bool retriable) {
  json.member("startTime", execution.start.get()).member("endTime", execution.end.get());
  json.member("exitCode", execution.exitCode);
  writeContainerInfo(json, execution);
  if (execution.failure) writeFailure(json.key("failureInfo"), *execution.failure);
  json.member("result", resultOf(execution));
  if (retriable) {
    json.member("retryCount", execution.retries)
        .member("lastRetryTime", execution.extras->lastRetry);
  }
}

std::string nativePath(std::string path, scheduler::OperatingSystem os) {
  if (os == scheduler::OperatingSystem::windows) std::ranges::replace(path, '/', '\\');
  return path;
}

void writeTaskRoot(JsonWriter& json, const Call& call, const scheduler::Disk& disk,
                   const std::string& directory) {
  json.key("taskRootDirectory");
  if (disk.os == scheduler::OperatingSystem::windows) {
    json.value(nativePath(directory, disk.os));
  } else {
    json.value(directory);
  }
  json.joined("taskRootDirectoryUrl",
              {call.base(), "/pools/", disk.poolId, "/nodes/", disk.nodeId, "/files/", directory});
}

void writeStatistics(JsonWriter& json, const Call& call, const std::string& path, Time start,
                     const scheduler::Statistics& statistics, bool totals) {
  const scheduler::ResourceUse& use = statistics.use;
  json.member("url", call.base() + path);
  json.member("startTime", start).member("lastUpdateTime", call.account().now());
  json.member("userCPUTime", use.userCpu).member("kernelCPUTime", use.kernelCpu);
  json.member("wallClockTime", statistics.wallClock).member("waitTime", statistics.wait);
  // 64-bit integers travel as strings.
  json.member("readIOps", std::to_string(use.readOperations));
  json.member("writeIOps", std::to_string(use.writeOperations));
  json.member("readIOGiB", gibibytes(use.readBytes));
  json.member("writeIOGiB", gibibytes(use.writtenBytes));
  if (!totals) return;
  json.member("numSucceededTasks", std::to_string(statistics.succeeded));
  json.member("numFailedTasks", std::to_string(statistics.failed));
  json.member("numTaskRetries", std::to_string(statistics.retries));
}

void writeStatisticsIfWanted(JsonWriter& json, const Call& call, const std::string& ownerPath,
                             Time start, const scheduler::Statistics& statistics, bool totals) {
  if (!call.wantsStatistics()) return;
  writeStatistics(json.key("stats").beginObject(), call, ownerPath + "/stats", start, statistics,
                  totals);
  json.endObject();
}

}  // namespace batchite::api::batch
