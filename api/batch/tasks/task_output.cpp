#include "api/batch/tasks/task_output.hpp"

#include <array>

#include "api/batch/model/value.hpp"
#include "api/batch/output.hpp"
#include "api/batch/tasks/task_spec.hpp"
#include "scheduler/runs/runs.hpp"

namespace batchite::api::batch {
namespace {

using namespace scheduler;

void writeNodeInformation(JsonWriter& json, const Call& call, const Task& task, const Disk* disk) {
  json.key("nodeInfo").beginObject();
  if (disk != nullptr) {
    json.joined("affinityId", {"TVM:", disk->nodeId});
    json.joined("nodeUrl", {call.base(), "/pools/", disk->poolId, "/nodes/", disk->nodeId});
    json.member("poolId", disk->poolId).member("nodeId", disk->nodeId);
    writeTaskRoot(json, call, *disk, taskDirectory(*task.job, task.spec.id));
  }
  json.endObject();
}

// clang-format off
constexpr auto taskProperties = std::to_array<Filterable<Task>>({
    {"id", FilterKind::id, [](const Task& t) -> FilterValue { return t.spec.id; }},
    {"state", FilterKind::word, [](const Task& t) -> FilterValue { return nameOf(t.life.state); }},
    {"stateTransitionTime", FilterKind::time, [](const Task& t) -> FilterValue { return t.life.since; }},
    {"creationTime", FilterKind::time, [](const Task& t) -> FilterValue { return t.created; }},
    {"lastModified", FilterKind::time, [](const Task& t) -> FilterValue { return t.modified; }},
    {"lastModifiedTime", FilterKind::time, [](const Task& t) -> FilterValue { return t.modified; }},
    {"executionInfo/result", FilterKind::word, [](const Task& t) { return filterValue(resultOf(t.execution)); }},
    {"executionInfo/startTime", FilterKind::time, [](const Task& t) { return filterValue(t.execution.start); }},
    {"executionInfo/endTime", FilterKind::time, [](const Task& t) { return filterValue(t.execution.end); }},
    {"executionInfo/exitCode", FilterKind::number, [](const Task& t) { return filterValue(t.execution.exitCode); }},
});
// clang-format on

}  // namespace

void writeTaskExecution(JsonWriter& json, const Task& task) {
  writeExecution(json.key("executionInfo").beginObject(), task.execution);
  json.member("requeueCount", task.requeues).member("lastRequeueTime", task.extras->lastRequeue);
  json.endObject();
}

void writeTask(JsonWriter& json, const Call& call, const Task& task) {
  const TaskSpec& spec = task.spec;
  writeIdentity(json, spec.id, {call.base(), "/jobs/", task.job->id, "/tasks/", spec.id},
                task.created, task.modified);
  writeLifecycle(json, task.life);
  json.member("commandLine", spec.commandLine);
  documentOf(spec)->writeMembers(json, call.version);
  json.key("constraints").beginObject();
  json.member("maxWallClockTime", spec.constraints.maxWallClock);
  json.member("retentionTime", formatEchoedDuration(spec.constraints.retention, call.version));
  json.member("maxTaskRetryCount", spec.constraints.maxRetries).endObject();
  json.member("requiredSlots", spec.slots);
  writeTaskExecution(json, task);
  // A task that was ended before it got a node has an empty `nodeInfo`.
  if (task.disk || task.life.state == TaskState::completed) {
    writeNodeInformation(json, call, task, task.disk.get());
  }
  if (!call.wantsStatistics()) return;
  writeStatisticsIfWanted(json, call, taskPath(task.job->id, spec.id), task.created,
                          task.statistics(), false);
}

void writeSubtask(JsonWriter& json, const Call& call, const Task& task, std::size_t index) {
  json.member("id", index + 1);
  writeNodeInformation(json, call, task, task.extras->subtaskDisks.at(index).get());
  // A subtask lasts as long as the primary, and has the outcome of its coordination command.
  Execution execution{.start = task.execution.start, .end = task.execution.end};
  if (execution.start && execution.end) {
    const Subtask subtask = task.extras->subtasks.empty() ? Subtask{.exitCode = 0}
                                                          : task.extras->subtasks.at(index + 1);
    execution.exitCode = subtask.exitCode;
    execution.failure = subtask.failure;
  }
  writeExecution(json, execution, false);
  Lifecycle<TaskState> life = task.life;
  if (life.previous == TaskState::active) life.previous.reset();
  writeLifecycle(json, life);
}

constexpr Listing<Task> taskListing{"tasks", writeTask, taskProperties};

}  // namespace batchite::api::batch
