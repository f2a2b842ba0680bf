#include "api/batch/service_log.hpp"

#include <array>
#include <chrono>
#include <cstddef>
#include <locale>
#include <memory>
#include <optional>
#include <variant>

#include <boost/algorithm/string/case_conv.hpp>
#include <fmt/format.h>

#include "api/batch/model/value.hpp"
#include "api/batch/output.hpp"
#include "api/batch/pools/pool_output.hpp"

namespace batchite::api::batch {
namespace {

using namespace scheduler;

std::string inCapitals(std::string_view text) {
  return boost::algorithm::to_upper_copy(std::string(text), std::locale::classic());
}

/// `2019-08-22 20:50:59.522`, as times within `properties` read.
std::optional<std::string> loggedTime(std::optional<Time> time) {
  if (!time) return std::nullopt;
  const auto second = std::chrono::floor<std::chrono::seconds>(*time);
  const std::string text = formatTime(second);
  return fmt::format("{} {}.{:03}", text.substr(0, 10), text.substr(11, 8),
                     std::chrono::floor<std::chrono::milliseconds>(*time - second).count());
}

void writeCreatedMachine(JsonWriter& json, const Value& pool) {
  if (const Value& service = pool["cloudServiceConfiguration"]) {
    json.member("imageType", "CloudServiceConfiguration");
    json.key("cloudServiceConfiguration").beginObject();
    json.member("osFamily", service["osFamily"].text());
    json.member("targetOsVersion", service["osVersion"].text()).endObject();
    return;
  }
  const Value& machine = pool["virtualMachineConfiguration"];
  json.member("imageType", "VirtualMachineConfiguration");
  json.key("virtualMachineConfiguration").beginObject();
  machine["imageReference"].write(json.key("imageReference"), v2024_07);
  json.member("nodeAgentId", machine["nodeAgentSKUId"].text()).endObject();
}

void writeTargets(JsonWriter& json, const PoolFacts& pool) {
  json.member("targetDedicatedNodes", pool.target.dedicated);
  json.member("targetLowPriorityNodes", pool.target.lowPriority);
  json.member("enableAutoScale", pool.autoScales).member("isAutoPool", pool.isAutoPool);
}

void writeCreation(JsonWriter& json, const PoolFacts& pool) {
  const Value& given = fromDocument(pool.document);
  json.member("displayName", given["displayName"].text()).member("vmSize", pool.vmSize);
  writeCreatedMachine(json, given);
  json.key("networkConfiguration").beginObject();
  json.member("subnetId", given["networkConfiguration"]["subnetId"].text()).endObject();
  const auto timeout = std::chrono::floor<std::chrono::milliseconds>(pool.resizeTimeout);
  json.member("resizeTimeout", std::to_string(timeout.count()));
  const int slots = given["taskSlotsPerNode"].integer();
  json.member("maxTasksPerNode", slots).member("taskSlotsPerNode", slots);
  json.member("vmFillType", given["taskSchedulingPolicy"]["nodeFillType"].text());
  json.member("enableInterNodeCommunication", given["enableInterNodeCommunication"].flag());
  writeTargets(json, pool);
}

void writeResize(JsonWriter& json, const PoolFacts& pool) {
  constexpr std::array options{"Requeue", "Terminate", "TaskCompletion", "RetainedData"};
  json.member(
      "nodeDeallocationOption",
      pool.deallocation ? options.at(static_cast<std::size_t>(*pool.deallocation)) : "invalid");
  json.member("currentDedicatedNodes", pool.current.dedicated);
  json.member("currentLowPriorityNodes", pool.current.lowPriority);
  writeTargets(json, pool);
}

void writeProperties(JsonWriter& json, const DiagnosticEvent& event,
                     const std::shared_ptr<const PoolFacts>& facts) {
  using enum DiagnosticKind;
  const PoolFacts& pool = *facts;
  const DiagnosticKind kind = event.kind;
  json.member("id", pool.id);
  if (kind == poolCreate) writeCreation(json, pool);
  if (kind == poolResizeStart || kind == poolResizeComplete) writeResize(json, pool);
  if (kind == poolResizeComplete || kind == poolDeleteComplete) {
    json.member("startTime", loggedTime(pool.start)).member("endTime", loggedTime(event.time));
  }
  if (kind == poolResizeComplete) {
    const Problem result = pool.resizeError.value_or(Problem{"Success", "The operation succeeded"});
    json.member("resultCode", result.code).member("resultMessage", result.message);
  }
  if (kind == poolAutoScale) {
    json.member("timestamp", loggedTime(event.time));
    json.member("formula", pool.formula).member("results", pool.results);
    if (pool.formulaError) writeProblem(json.key("error"), problemOf(*pool.formulaError));
  }
}

std::string_view taskTypeOf(RunKind kind) {
  if (kind == RunKind::start) return "StartTask";
  if (kind == RunKind::preparation) return "JobPrep";
  if (kind == RunKind::release) return "JobRelease";
  return kind == RunKind::manager ? "JobManager" : "User";
}

void writeOutcome(JsonWriter& json, const DiagnosticEvent& event, const Execution& execution) {
  json.member("startTime", loggedTime(execution.start.get()))
      .member("endTime", loggedTime(event.time));
  json.member("exitCode", execution.exitCode);
  if (event.kind != DiagnosticKind::specialTask) return;
  json.member("result", execution.failure ? "Failure" : "Success");
  if (execution.failure) writeFailure(json.key("schedulingError"), *execution.failure);
}

void writeProperties(JsonWriter& json, const DiagnosticEvent& event, const TaskFacts& task) {
  const Execution& execution = task.execution;
  const bool special = event.kind == DiagnosticKind::specialTask;
  json.member("jobId", task.jobId).member(special ? "taskName" : "id", task.id);
  json.member("taskType", taskTypeOf(task.kind)).key("nodeInfo").beginObject();
  json.member("poolId", task.disk->poolId).member("nodeId", task.disk->nodeId).endObject();
  if (!special) {
    json.member("systemTaskVersion", execution.retries + task.requeues);
    json.member("requiredSlots", task.slots).key("multiInstanceSettings").beginObject();
    json.member("numberOfInstances", task.instances).endObject().key("constraints").beginObject();
    json.member("maxTaskRetryCount", task.maxRetries).endObject();
  }
  if (event.kind == DiagnosticKind::taskScheduleFail) {
    writeFailure(json.key("schedulingError"), *execution.failure);
    return;
  }
  const bool ended = event.kind != DiagnosticKind::taskStart;
  json.key("executionInfo").beginObject();
  if (ended) writeOutcome(json, event, execution);
  if (!special) json.member("retryCount", execution.retries);
  if (!special && ended) json.member("requeueCount", task.requeues);
  json.endObject();
}

}  // namespace

NameValues columnsOfEvent(const DiagnosticEvent& event) {
  const std::string name(nameOf(event.kind));
  if (const auto* task = std::get_if<TaskFacts>(&event.facts)) {
    return {{"operationName", name},
            {"id", task->id},
            {"jobId", task->jobId},
            {"poolId", task->disk ? task->disk->poolId : ""}};
  }
  const std::string& id = std::get<1>(event.facts)->id;
  return {{"operationName", name}, {"id", id}, {"jobId", ""}, {"poolId", id}};
}

void writeDiagnosticEvent(JsonWriter& json, const DiagnosticEvent& event,
                          std::string_view accountId) {
  // A tenant here is one of Batch's own deployments, and not Entra's.
  json.member("Tenant", "00000000000000000000000000000000");
  json.member("resourceId", inCapitals(accountId)).member("category", "ServiceLog");
  json.member("operationName", nameOf(event.kind)).member("operationVersion", "2017-06-01");
  json.key("properties").beginObject();
  std::visit([&](const auto& facts) { writeProperties(json, event, facts); }, event.facts);
  json.endObject();
}

std::string serviceLogLine(const DiagnosticEvent& event, std::string_view accountId) {
  JsonWriter json;
  writeDiagnosticEvent(json.beginObject().member("time", event.time), event, accountId);
  return json.endObject().take() + '\n';
}

std::string serviceLogBlob(Time time, std::string_view accountId) {
  const std::string text = formatTime(time);
  return fmt::format("resourceId={}/y={}/m={}/d={}/h={}/m=00/PT1H.json", inCapitals(accountId),
                     text.substr(0, 4), text.substr(5, 2), text.substr(8, 2), text.substr(11, 2));
}

}  // namespace batchite::api::batch
