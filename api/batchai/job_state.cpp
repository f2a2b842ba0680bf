#include "api/batchai/job_state.hpp"

#include <nlohmann/json.hpp>

#include "scheduler/runs/run_results.hpp"
#include "scheduler/runs/runs.hpp"

namespace batchite::api::management::batchai {
namespace {

using scheduler::Execution;
using scheduler::Problem;

Json stateSince(std::string_view state, Time since) {
  return {{"executionState", state}, {"executionStateTransitionTime", formatTime(since)}};
}

/// `error` is null for a success.
Json describeEnd(const Execution& execution, const Problem* error) {
  const Time end = execution.end.value_or(Time());
  Json json = stateSince(error != nullptr ? "failed" : "succeeded", end);
  Json& info = json["executionInfo"];
  info["startTime"] = formatTime(execution.start.value_or(end));
  info["endTime"] = formatTime(end);
  if (execution.exitCode) info["exitCode"] = *execution.exitCode;
  if (error != nullptr) {
    Json& entry = info["errors"][0] = {{"code", error->code}, {"message", error->message}};
    for (const auto& [name, value] : error->details) {
      entry["details"].push_back({{"name", name}, {"value", value}});
    }
  }
  return json;
}

/// The preparation that failed before the task could start, if one did.
const Execution* failedPreparation(const scheduler::Task& task) {
  if (task.life.state != scheduler::TaskState::active) return nullptr;
  for (const auto& [id, onNode] : task.job->nodes) {
    // One that was cut short, because its node or its job went, is not `prepared`.
    if (onNode.prepared && onNode.preparation.failed()) return &onNode.preparation.execution;
  }
  return nullptr;
}

}  // namespace

Json describeExecution(const scheduler::Task& task) {
  const Execution& execution = task.execution;
  if (const Execution* preparation = failedPreparation(task)) {
    const Problem error{"JobPreparationFailed",
                        "Job preparation task failed with non-zero exit code"};
    return describeEnd(*preparation, &error);
  }
  if (task.placed()) {
    Json json = stateSince("running", task.life.since);
    json["executionInfo"]["startTime"] = formatTime(task.life.since);
    return json;
  }
  const bool completed = task.life.state == scheduler::TaskState::completed;
  if (!completed && task.job->live()) return stateSince("queued", task.life.since);
  if (!completed || execution.failure == scheduler::endedByUser()) {
    const Problem error{"JobTerminated", "The specified job has been terminated by the user"};
    return describeEnd(
        {.start = execution.start, .end = execution.end.value_or(task.job->modified)}, &error);
  }
  if (execution.failure && execution.failure->code == "FailureExitCode") {
    const Problem error{"JobFailed", "Job failed with non-zero exit code"};
    return describeEnd(execution, &error);
  }
  return describeEnd(execution, execution.failure.get());
}

}  // namespace batchite::api::management::batchai
