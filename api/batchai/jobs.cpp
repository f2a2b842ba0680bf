#include "scheduler/jobs/jobs.hpp"

#include <array>
#include <utility>

#include "api/batchai/commands.hpp"
#include "api/batchai/job_state.hpp"
#include "api/batchai/resources.hpp"
#include "api/batchai/routes.hpp"
#include "api/batchai/scaling.hpp"
#include "api/management/data_plane.hpp"
#include "api/management/paging.hpp"
#include "scheduler/pools/pools.hpp"

namespace batchite::api::management::batchai {
namespace {

constexpr std::array otherToolkits{"cntkSettings",      "pyTorchSettings", "tensorFlowSettings",
                                   "caffeSettings",     "caffe2Settings",  "chainerSettings",
                                   "customMpiSettings", "horovodSettings"};

/// Null if someone has deleted it through the data plane.
scheduler::Task* taskOf(const Call& call, const Job& job) {
  ById<scheduler::Job>& jobs = batchAccount(call).jobs;
  const auto batchJob = jobs.find(job.batchJobId);
  if (batchJob == jobs.end()) return nullptr;
  const auto task = batchJob->second.tasks.find(job.name);
  return task != batchJob->second.tasks.end() ? &task->second : nullptr;
}

/// Of the job that the path names. Null if there is none.
scheduler::Task* findTask(const Call& call) {
  const ById<Job>& jobs = experimentOf(call).jobs;
  const auto job = jobs.find(call.parameters.at(4));
  return job != jobs.end() ? taskOf(call, job->second) : nullptr;
}

scheduler::Task& namedTask(const Call& call) {
  if (scheduler::Task* task = findTask(call)) return *task;
  throw ArmError(404, "JobNotFound", "The specified job " + call.parameters[4] + " is not found");
}

Json reportJob(const Job& job, const scheduler::Task& task) {
  Json json = describeResource(job, "workspaces/experiments/jobs");
  json["properties"].update(describeExecution(task));
  return json;
}

const Cluster& clusterFor(const Call& call, const Json& body) {
  const std::string id = requiredTextAt(body, "properties.cluster.id");
  const ById<Cluster>& clusters = clustersOf(call);
  const auto found = clusters.find(id.substr(id.rfind('/') + 1));
  if (found == clusters.end() || !equalNoCase(found->second.id, id)) throw clusterNotFound();
  scheduler::requireActive(batchAccount(call).pools.at(found->second.poolId));
  return found->second;
}

Job readJob(const Call& call, const Json& body) {
  const Experiment& experiment = experimentOf(call);
  Job job{newResource(call, experiment.id, "jobs")};
  for (const std::string toolkit : otherToolkits) {
    if (memberAt(body, "properties." + toolkit).is_null()) continue;
    throw ArmError(501, "NotImplemented",
                   "batchite runs only jobs with customToolkitSettings, not " + toolkit);
  }
  requiredTextAt(body, "properties.stdOutErrPathPrefix");
  job.batchJobId = newBatchId(call, job);
  job.properties = echoProperties(
      call, body,
      {"cluster", "nodeCount", "schedulingPriority", "customToolkitSettings", "jobPreparation",
       "environmentVariables", "secrets", "inputDirectories", "outputDirectories", "constraints"},
      {"stdOutErrPathPrefix", "containerSettings", "mountVolumes"});
  job.properties.update({
      {"experimentName", experiment.name},
      {"toolType", "custom"},
      {"schedulingPriority",
       wordAt(body, "properties.schedulingPriority", {"low", "normal", "high"}).value_or("normal")},
      {"constraints",
       {{"maxWallClockTime",
         textAt(body, "properties.constraints.maxWallClockTime").value_or("P7D")}}},
  });
  return job;
}

Json batchJobFor(const Job& job, const Cluster& cluster, const Json& body) {
  const std::string priority = job.properties.at("schedulingPriority");
  Json batchJob{{"id", job.batchJobId},
                {"displayName", job.id},
                {"poolInfo", {{"poolId", cluster.poolId}}},
                {"priority", priority == "normal" ? 0 : (priority == "high" ? 1 : -1)},
                {"onAllTasksComplete", "terminatejob"},
                {"commonEnvironmentSettings", environmentAt(body, "properties")}};
  if (!objectAt(body, "properties.jobPreparation").is_null()) {
    batchJob["jobPreparationTask"]["commandLine"] =
        commandLineAt(body, "properties.jobPreparation.commandLine");
  }
  return batchJob;
}

Json taskFor(const Job& job, const Json& body) {
  Json task{{"id", job.name},
            {"commandLine", commandLineAt(body, "properties.customToolkitSettings.commandLine")},
            {"constraints", job.properties.at("constraints")}};
  if (const int nodes = countAt(body, "properties.nodeCount", 1); nodes > 1) {
    task["multiInstanceSettings"] = {{"numberOfInstances", nodes},
                                     {"coordinationCommandLine", "true"}};
  }
  return task;
}

Response putJob(const Call& call) {
  const Json body = parseBody(call.request.body);
  const Job job = readJob(call, body);
  if (findTask(call) != nullptr) {
    throw ArmError(409, "JobAlreadyExists", "The specified job " + job.name + " already exists");
  }
  const Cluster& cluster = clusterFor(call, body);
  const Json task = taskFor(job, body);
  const DataPlane batch{call, call.accounts.home()};
  batch.send("POST", "/jobs", batchJobFor(job, cluster, body));
  batchAccount(call).jobs.at(job.batchJobId).endsIfPreparationFails = true;
  try {
    batch.send("POST", "/jobs/" + job.batchJobId + "/tasks", task);
  } catch (const BatchError&) {
    releaseJob(batchAccount(call), job);
    throw;
  }
  experimentOf(call).jobs.insert_or_assign(job.name, job);
  // The formula knows of the jobs that need several nodes.
  if (cluster.scale.autoScale) applyScaleSettings(batchAccount(call), cluster);
  return accepted(call, workspaceOf(call));
}

Response getJob(const Call& call) {
  const scheduler::Task& task = namedTask(call);
  return jsonAnswer(reportJob(experimentOf(call).jobs.at(call.parameters[4]), task));
}

Response listJobs(const Call& call) {
  std::vector<Json> items;
  for (const auto& [name, job] : experimentOf(call).jobs) {
    if (const scheduler::Task* task = taskOf(call, job)) items.push_back(reportJob(job, *task));
  }
  return listAnswer(call, std::move(items));
}

Response terminateNamedJob(const Call& call) {
  scheduler::Job& job = *namedTask(call).job;
  if (job.live()) scheduler::terminateJob(batchAccount(call), job, "UserTerminate");
  return accepted(call, workspaceOf(call));
}

Response deleteNamedJob(const Call& call) {
  const auto removed = experimentOf(call).jobs.extract(call.parameters[4]);
  if (!removed) return {.status = 204};
  releaseJob(batchAccount(call), removed.mapped());
  return accepted(call, workspaceOf(call));
}

}  // namespace

void releaseJob(scheduler::Account& account, const Job& job) {
  if (const auto found = account.jobs.find(job.batchJobId); found != account.jobs.end()) {
    scheduler::deleteJob(account, found->second, /*force=*/true);
  }
}

std::span<const Route> jobRoutes() {
  static constexpr auto routes = std::to_array<Route>({
      {"GET", inWorkspace, "/experiments/{}/jobs", listJobs},
      {"PUT", inWorkspace, "/experiments/{}/jobs/{}", putJob},
      {"GET", inWorkspace, "/experiments/{}/jobs/{}", getJob},
      {"DELETE", inWorkspace, "/experiments/{}/jobs/{}", deleteNamedJob},
      {"POST", inWorkspace, "/experiments/{}/jobs/{}/terminate", terminateNamedJob},
  });
  return routes;
}

}  // namespace batchite::api::management::batchai
