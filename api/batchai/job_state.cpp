#include "api/batchai/job_state.hpp"

#include "api/batch/output.hpp"
#include "scheduler/runs/run_results.hpp"
#include "scheduler/runs/runs.hpp"

namespace batchite::api::management::batchai {
namespace {

using scheduler::Execution;
using scheduler::Problem;

void writeState(JsonWriter& json, std::string_view state, Time since) {
  json.member("executionState", state).member("executionStateTransitionTime", since);
}

/// `error` is null for a success.
void writeEnd(JsonWriter& json, const Execution& execution, const Problem* error) {
  const Time end = execution.end.value_or(Time());
  writeState(json, error != nullptr ? "failed" : "succeeded", end);
  json.key("executionInfo").beginObject().member("startTime", execution.start.value_or(end));
  json.member("endTime", end).member("exitCode", execution.exitCode);
  if (error != nullptr) {
    batch::writeProblem(json.key("errors").beginArray(), *error, "details");
    json.endArray();
  }
  json.endObject();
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

void writeExecution(JsonWriter& json, const scheduler::Task& task) {
  const Execution& execution = task.execution;
  const bool completed = task.life.state == scheduler::TaskState::completed;
  if (const Execution* preparation = failedPreparation(task)) {
    const Problem error{"JobPreparationFailed",
                        "Job preparation task failed with non-zero exit code"};
    writeEnd(json, *preparation, &error);
  } else if (task.placed()) {
    writeState(json, "running", task.life.since);
    json.key("executionInfo").beginObject().member("startTime", task.life.since).endObject();
  } else if (!completed && task.job->live()) {
    writeState(json, "queued", task.life.since);
  } else if (!completed || execution.failure == scheduler::endedByUser()) {
    const Problem error{"JobTerminated", "The specified job has been terminated by the user"};
    writeEnd(json, {.start = execution.start, .end = execution.end.value_or(task.job->modified)},
             &error);
  } else if (execution.failure && execution.failure->code == "FailureExitCode") {
    const Problem error{"JobFailed", "Job failed with non-zero exit code"};
    writeEnd(json, execution, &error);
  } else {
    writeEnd(json, execution, execution.failure.get());
  }
}

}  // namespace batchite::api::management::batchai
