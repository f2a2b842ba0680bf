#include "api/batch/jobs/job_input.hpp"

#include <set>
#include <string>
#include <utility>

#include "api/batch/jobs/job_spec.hpp"
#include "api/batch/pools/network_input.hpp"
#include "api/batch/pools/pool_input.hpp"
#include "api/batch/tasks/task_input.hpp"

namespace batchite::api::batch {
namespace {

using namespace scheduler;

void checkPoolInformation(const Value& given, bool inSchedule) {
  const Value& autoPool = given["autoPoolSpecification"];
  if (!autoPool && !given["poolId"]) throw missingProperty("poolId or autoPoolSpecification");
  if (autoPool && given["poolId"]) {
    throw invalidSetting("poolInfo",
                         "Only one of poolId and autoPoolSpecification can be specified");
  }
  if (autoPool["poolLifetimeOption"].text() == "jobschedule" && !inSchedule) {
    throw invalidProperty("poolLifetimeOption", "jobschedule",
                          "It can be used only in a job schedule");
  }
  if (autoPool["pool"]["virtualMachineConfiguration"]["hardwareProfile"]) {
    throw invalidSetting("hardwareProfile", "It cannot be specified for an auto pool");
  }
}

void checkJobTasks(const Value& job) {
  checkSpecialTask(job["jobManagerTask"]);
  checkSpecialTask(job["jobPreparationTask"]);
  if (job["jobReleaseTask"] && !job["jobPreparationTask"]) {
    throw missingProperty("jobPreparationTask");
  }
  checkSpecialTask(job["jobReleaseTask"]);

  // Special tasks run in directories named by their ids, so the ids must differ.
  std::set<std::string, LessNoCase> ids;
  for (const char* task : {"jobManagerTask", "jobPreparationTask", "jobReleaseTask"}) {
    const Value& id = job[task]["id"];
    if (id && !ids.insert(id.text()).second) {
      throw invalidProperty("id", id.text(), "Another of the job's special tasks has this id");
    }
  }
}

/// Returns the size of its auto pool, if it has one.
VmSize checkJob(const CheckContext& context, const Value& job, bool inSchedule,
                const PoolConfiguration* before) {
  checkMetadata(job["metadata"]);
  checkSubnet(job["networkConfiguration"]["subnetId"]);
  if (const int priority = job["priority"].integer(); priority < -1000 || priority > 1000) {
    throw BatchError(errors::outOfRangePriority, {{"PropertyName", "priority"},
                                                  {"PropertyValue", std::to_string(priority)},
                                                  {"Reason", "It must be between -1000 and 1000"}});
  }
  if (job["maxParallelTasks"].integer() == 0) {
    throw invalidProperty("maxParallelTasks", "0", "It must be -1 or greater than 0");
  }
  checkPoolInformation(job["poolInfo"], inSchedule);
  const Value& pool = job["poolInfo"]["autoPoolSpecification"]["pool"];
  VmSize size = pool ? checkPool(context, pool, before) : VmSize();
  checkJobTasks(job);
  return size;
}

}  // namespace

JobSpec readJob(const CheckContext& context, Value& job, bool inSchedule,
                const PoolConfiguration* before) {
  return toJobSpec(job, checkJob(context, job, inSchedule, before));
}

ScheduleSpec readSchedule(const CheckContext& context, Value schedule,
                          const PoolConfiguration* before) {
  checkMetadata(schedule["metadata"]);
  const Time last = schedule["schedule"]["doNotRunAfter"].get<Time>().value_or(never);
  if (schedule["schedule"]["doNotRunUntil"].get<Time>() > last) {
    throw invalidProperty("doNotRunAfter", formatTime(last), "It cannot be before doNotRunUntil");
  }
  const VmSize size = checkJob(context, schedule["jobSpecification"], true, before);
  return toScheduleSpec(std::move(schedule), size);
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
