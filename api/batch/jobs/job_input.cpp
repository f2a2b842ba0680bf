#include "api/batch/jobs/job_input.hpp"

#include <memory>
#include <utility>

#include "api/batch/pools/machine_input.hpp"
#include "api/batch/pools/pool_input.hpp"
#include "api/batch/tasks/task_input.hpp"

namespace batchite::api::batch {
namespace {

using namespace scheduler;

AutoPool readAutoPool(const Call& call, Value& given, bool inSchedule) {
  AutoPool autoPool{.idPrefix = given["autoPoolIdPrefix"].text(),
                    .livesWithSchedule = given["poolLifetimeOption"].text() == "jobschedule",
                    .keepAlive = given["keepAlive"].flag()};
  if (autoPool.livesWithSchedule && !inSchedule) {
    throw invalidProperty("poolLifetimeOption", "jobschedule",
                          "It can be used only in a job schedule");
  }
  if (Value* pool = given.find("pool")) {
    if ((*pool)["virtualMachineConfiguration"]["hardwareProfile"]) {
      throw invalidSetting("hardwareProfile", "It cannot be specified for an auto pool");
    }
    autoPool.pool = readPool(call, *pool);
  }
  return autoPool;
}

void readPoolInformation(const Call& call, Value& given, bool inSchedule, JobSpec& spec) {
  Value* autoPool = given.find("autoPoolSpecification");
  if (autoPool == nullptr && !given["poolId"]) {
    throw missingProperty("poolId or autoPoolSpecification");
  }
  if (autoPool != nullptr && given["poolId"]) {
    throw invalidSetting("poolInfo",
                         "Only one of poolId and autoPoolSpecification can be specified");
  }
  spec.poolId = given["poolId"].text();
  if (autoPool != nullptr) spec.autoPool = readAutoPool(call, *autoPool, inSchedule);
}

void readJobTasks(Value& job, JobSpec& spec) {
  const int retries = spec.maxTaskRetries;
  if (Value* task = job.find("jobManagerTask")) spec.manager = readJobManager(*task, retries);
  if (Value* task = job.find("jobPreparationTask")) {
    spec.preparation = std::make_shared<const SpecialTask>(readSpecialTask(*task, retries));
  }
  if (Value* task = job.find("jobReleaseTask")) {
    if (!spec.preparation) throw missingProperty("jobPreparationTask");
    spec.release = std::make_shared<const SpecialTask>(readSpecialTask(*task, retries));
  }

  // They run in directories named by their ids.
  std::set<std::string, LessNoCase> ids;
  for (const char* task : {"jobManagerTask", "jobPreparationTask", "jobReleaseTask"}) {
    const Value& id = job[task]["id"];
    if (id && !ids.insert(id.text()).second) {
      throw invalidProperty("id", id.text(), "Another of the job's special tasks has this id");
    }
  }
}

}  // namespace

JobSpec readJob(const Call& call, Value& job, bool inSchedule) {
  checkMetadata(job["metadata"]);
  checkSubnet(job["networkConfiguration"]["subnetId"]);
  JobSpec spec{.priority = job["priority"].integer(),
               .maxParallelTasks = job["maxParallelTasks"].integer(),
               .allowPreemption = job["allowTaskPreemption"].flag(),
               .maxWallClock = job["constraints"]["maxWallClockTime"].duration(),
               .maxTaskRetries = job["constraints"]["maxTaskRetryCount"].integer(),
               .usesDependencies = job["usesTaskDependencies"].flag(),
               .terminateWhenTasksComplete = job["onAllTasksComplete"].text() == "terminatejob",
               .performsExitActions = job["onTaskFailure"].text() == "performexitoptionsjobaction",
               .environment = readNameValues(job["commonEnvironmentSettings"])};
  if (spec.priority < -1000 || spec.priority > 1000) {
    throw BatchError(errors::outOfRangePriority, {{"PropertyName", "priority"},
                                                  {"PropertyValue", std::to_string(spec.priority)},
                                                  {"Reason", "It must be between -1000 and 1000"}});
  }
  if (spec.maxParallelTasks == 0) {
    throw invalidProperty("maxParallelTasks", "0", "It must be -1 or greater than 0");
  }
  readPoolInformation(call, *job.find("poolInfo"), inSchedule, spec);
  readJobTasks(job, spec);
  spec.document = toDocument(job);
  return spec;
}

ScheduleSpec readSchedule(const Call& call, Value schedule) {
  checkMetadata(schedule["metadata"]);
  const Value& times = schedule["schedule"];
  ScheduleSpec spec{.recurrence = {times["doNotRunUntil"].get<Time>(),
                                   times["doNotRunAfter"].get<Time>(),
                                   times["recurrenceInterval"].get<Duration>(),
                                   times["startWindow"].get<Duration>().value_or(forever)}};
  if (spec.recurrence.doNotRunUntil > spec.recurrence.doNotRunAfter.value_or(never)) {
    throw invalidProperty("doNotRunAfter", formatTime(*spec.recurrence.doNotRunAfter),
                          "It cannot be before doNotRunUntil");
  }
  if (times.children().empty()) schedule.take("schedule");
  spec.job = readJob(call, *schedule.find("jobSpecification"), true);
  spec.document = toDocument(std::move(schedule));
  return spec;
}

void checkAutoPoolChange(const JobSpec& before, const JobSpec& after, Version version) {
  if (!before.autoPool || !after.autoPool) return;
  const Value& old = fromDocument(before.document)["poolInfo"]["autoPoolSpecification"];
  Value changed = fromDocument(after.document)["poolInfo"]["autoPoolSpecification"];
  if (!before.autoPool->livesWithSchedule) changed.set("keepAlive", old["keepAlive"].flag());
  // A client can send back only what it was shown, which is never a secret.
  const auto shown = [version](const Value& autoPool) {
    JsonWriter json;
    autoPool.write(json, version);
    return json.take();
  };
  if (shown(changed) != shown(old)) {
    throw invalidSetting("autoPoolSpecification",
                         "Only keepAlive can be changed, and only with the lifetime 'job'");
  }
}

}  // namespace batchite::api::batch
