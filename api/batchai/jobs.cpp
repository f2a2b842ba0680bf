#include "scheduler/jobs/jobs.hpp"

#include <array>
#include <utility>

#include "api/batch/jobs/job_input.hpp"
#include "api/batch/model/models.hpp"
#include "api/batch/model/validation.hpp"
#include "api/batch/output.hpp"
#include "api/batch/tasks/task_input.hpp"
#include "api/batchai/commands.hpp"
#include "api/batchai/resources.hpp"
#include "api/management/answers.hpp"
#include "scheduler/pools/pools.hpp"
#include "scheduler/runs/run_results.hpp"
#include "scheduler/runs/runs.hpp"
#include "scheduler/tasks/tasks.hpp"

namespace batchite::api::management::batchai {
namespace {

using scheduler::Execution;
using scheduler::Problem;

constexpr std::string_view otherToolkits =
    "cntkSettings|pyTorchSettings|tensorFlowSettings|caffeSettings|caffe2Settings|chainerSettings|"
    "customMpiSettings|horovodSettings";

/// Null if someone has deleted it through the data plane.
const scheduler::Task* taskOf(const Call& call, const Job& job) {
  const ById<scheduler::Job>& jobs = batchAccount(call).jobs;
  const auto batchJob = jobs.find(job.batchJobId);
  if (batchJob == jobs.end()) return nullptr;
  const auto task = batchJob->second.tasks.find(job.name);
  return task != batchJob->second.tasks.end() ? &task->second : nullptr;
}

/// Of the job that the path names. Null if there is none.
const scheduler::Task* findTask(const Call& call) {
  const ById<Job>& jobs = experimentOf(call).jobs;
  const auto job = jobs.find(call.parameters.at(4));
  return job != jobs.end() ? taskOf(call, job->second) : nullptr;
}

const scheduler::Task& namedTask(const Call& call) {
  if (const scheduler::Task* task = findTask(call)) return *task;
  throw ArmError(404, "JobNotFound", "The specified job " + call.parameters[4] + " is not found");
}

void writeState(JsonWriter& json, std::string_view state, Time since) {
  json.member("executionState", state).member("executionStateTransitionTime", since);
}

/// `error` is null for a success.
void writeEnd(JsonWriter& json, const Execution& execution, const Problem* error) {
  const Time end = execution.end.get().value_or(Time());
  writeState(json, error != nullptr ? "failed" : "succeeded", end);
  json.key("executionInfo").beginObject().member("startTime", execution.start.get().value_or(end));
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
    // A preparation that was cut short, because its node or its job was removed, is not `prepared`.
    if (onNode.prepared && onNode.preparation.failed()) return &onNode.preparation.execution;
  }
  return nullptr;
}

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
    writeEnd(json,
             {.start = execution.start, .end = execution.end.get().value_or(task.job->modified)},
             &error);
  } else if (execution.failure && execution.failure->code == "FailureExitCode") {
    const Problem error{"JobFailed", "Job failed with non-zero exit code"};
    writeEnd(json, execution, &error);
  } else {
    writeEnd(json, execution, execution.failure.get());
  }
}

Description describeJob(const Call& call, const Job& job, const scheduler::Task& task) {
  return describeResource(job, "workspaces/experiments/jobs", [&](JsonWriter& json) {
    json.member("experimentName", experimentOf(call).name).member("toolType", "custom");
    writeExecution(json, task);
  });
}

const Cluster& clusterFor(const Call& call, const Job& job) {
  const std::string& id = job.properties["cluster"]["id"].text();
  const ById<Cluster>& clusters = clustersOf(call);
  const auto found = clusters.find(id.substr(id.rfind('/') + 1));
  if (found == clusters.end() || !equalNoCase(found->second.id, id)) throw clusterNotFound();
  scheduler::requireActive(batchAccount(call).pools.at(found->second.poolId));
  return found->second;
}

Job readJob(const Call& call) {
  Job job{newResource(call, experimentOf(call).id, "jobs")};
  job.properties = readBody(call, bodies::putJob).take("properties");
  for (const Value::Unknown& member : job.properties.unknown()) {
    if (const auto toolkit = batch::findListed(otherToolkits, member.name)) {
      throw ArmError(
          501, "NotImplemented",
          "batchite runs only jobs with customToolkitSettings, not " + std::string(*toolkit));
    }
  }
  job.batchJobId = newBatchId(call, job);
  checkProperties(call, job.properties);
  if (job.properties["customToolkitSettings"]["commandLine"].text().empty()) {
    throw missingProperty("properties.customToolkitSettings.commandLine");
  }
  return job;
}

scheduler::JobSpec batchJobFor(const Call& call, const Job& job, const Cluster& cluster) {
  const Value& given = job.properties;
  const std::string& priority = given["schedulingPriority"].text();
  Value body(*batch::bodies::addJob.model);
  body.set("id", job.batchJobId);
  body.set("displayName", job.id);
  body.child("poolInfo").set("poolId", cluster.poolId);
  body.set("priority", priority == "normal" ? 0 : (priority == "high" ? 1 : -1));
  body.set("onAllTasksComplete", "terminatejob");
  addEnvironment(body.child("commonEnvironmentSettings"), given, "properties");
  if (const Value& preparation = given["jobPreparation"]) {
    body.child("jobPreparationTask").set("commandLine", batchCommandLine(preparation, given));
    addContainer(body.child("jobPreparationTask"), given);
  }
  batch::complete(body);
  body.take("id");
  return batch::readJob({call.accounts.home().host()}, body, /*inSchedule=*/false);
}

scheduler::TaskSpec taskFor(const Job& job) {
  const Value& given = job.properties;
  Value task(*batch::bodies::addTask.model);
  task.set("id", job.name);
  task.set("commandLine", batchCommandLine(given["customToolkitSettings"], given));
  addContainer(task, given);
  const Duration limit = *parseDuration(given["constraints"]["maxWallClockTime"].text());
  task.child("constraints").set("maxWallClockTime", limit);
  if (const int nodes = given["nodeCount"].integer(); nodes > 1) {
    task.child("multiInstanceSettings").set("numberOfInstances", nodes);
    task.child("multiInstanceSettings").set("coordinationCommandLine", "true");
  }
  batch::complete(task);
  return batch::readTask(std::move(task), /*jobRetries=*/0);
}

Response putJob(const Call& call) {
  const Job job = readJob(call);
  if (findTask(call) != nullptr) {
    throw ArmError(409, "JobAlreadyExists", "The specified job " + job.name + " already exists");
  }
  const Cluster& cluster = clusterFor(call, job);
  scheduler::TaskSpec task = taskFor(job);
  const scheduler::Job& batchJob =
      homeCommands(call).run(scheduler::addJob, job.batchJobId, batchJobFor(call, job, cluster));
  homeCommands(call).run(scheduler::applyBatchAiRules, batchJob);
  try {
    homeCommands(call).run(scheduler::addTask, batchJob, std::move(task));
  } catch (const BatchError&) {
    releaseJob(homeCommands(call), job);
    throw;
  }
  experimentOf(call).jobs.insert_or_assign(job.name, job);
  // Write the formula again, since it includes the extra nodes that multi-node jobs need.
  if (cluster.scale.autoScale) applyScaleSettings(homeCommands(call), cluster);
  return accepted(call, workspaceOf(call));
}

Response getJob(const Call& call) {
  const scheduler::Task& task = namedTask(call);
  return itemAnswer(describeJob(call, experimentOf(call).jobs.at(call.parameters[4]), task));
}

Response listJobs(const Call& call) {
  std::vector<Description> items;
  for (const auto& [name, job] : experimentOf(call).jobs) {
    if (const scheduler::Task* task = taskOf(call, job))
      items.push_back(describeJob(call, job, *task));
  }
  return listAnswer(call, items);
}

Response terminateNamedJob(const Call& call) {
  const scheduler::Job& job = *namedTask(call).job;
  if (job.live())
    homeCommands(call).run(scheduler::terminateJob, job, "UserTerminate", /*force=*/false);
  return accepted(call, workspaceOf(call));
}

Response deleteNamedJob(const Call& call) {
  const auto removed = experimentOf(call).jobs.extract(call.parameters[4]);
  if (!removed) return {.status = 204};
  releaseJob(homeCommands(call), removed.mapped());
  return accepted(call, workspaceOf(call));
}

}  // namespace

void releaseJob(scheduler::Commands commands, const Job& job) {
  const scheduler::Account& account = commands.account();
  if (const auto found = account.jobs.find(job.batchJobId); found != account.jobs.end()) {
    commands.run(scheduler::deleteJob, found->second, /*force=*/true);
  }
}

std::span<const Route> jobRoutes() {
  static constexpr auto routes = std::to_array<Route>({
      {"GET", {inWorkspace, "/experiments/{}/jobs"}, listJobs},
      {"PUT", {inWorkspace, "/experiments/{}/jobs/{}"}, putJob},
      {"GET", {inWorkspace, "/experiments/{}/jobs/{}"}, getJob},
      {"DELETE", {inWorkspace, "/experiments/{}/jobs/{}"}, deleteNamedJob},
      {"POST", {inWorkspace, "/experiments/{}/jobs/{}/terminate"}, terminateNamedJob},
  });
  return routes;
}

}  // namespace batchite::api::management::batchai
