#include <array>
#include <utility>

#include "api/batch/jobs/job_input.hpp"
#include "api/batch/jobs/job_output.hpp"
#include "api/batch/jobs/job_spec.hpp"
#include "api/batch/model/models.hpp"
#include "api/batch/model/validation.hpp"
#include "api/batch/operations.hpp"
#include "scheduler/jobs/jobs.hpp"

namespace batchite::api::batch {
namespace {

using scheduler::Job;

Response addJob(const Call& call) {
  Value body = readBody(call, bodies::addJob);
  const Value id = body.take("id");
  const Job& job = call.commands().run(scheduler::addJob, id.text(), readJob(call, body, false));
  // Azure gives this location for every new job, whatever its id.
  Response response = createdAnswer(call, "/jobs/job-1", job.modified);
  response.createdPath = "/jobs/" + job.id;
  return response;
}

Response listJobs(const Call& call) {
  return listAnswer(call, jobListing, call.account().jobs);
}

Response listJobsOfSchedule(const Call& call) {
  return listAnswer(call, scheduledJobListing, call.schedule().jobs);
}

Response getJob(const Call& call) {
  return recordAnswer(call, "jobs", call.ifConditionsHold(call.job()), writeJob);
}

Response changeJob(const Call& call, const Body& shape) {
  const Value changes = readBody(call, shape);
  const Job& job = call.ifConditionsHold(call.job());
  Value merged = fromDocument(job.spec.document);
  merged.apply(changes, shape);
  scheduler::JobSpec spec = readJob(call, merged, job.schedule != nullptr, autoPoolOf(job.spec));
  checkAutoPoolChange(job.spec, spec, call.version);
  call.commands().run(scheduler::updateJob, job, std::move(spec));
  return changedAnswer(call, 200, job.modified);
}

Response patchJob(const Call& call) {
  return changeJob(call, call.version >= v2024_07 ? bodies::patchJobAndNetwork : bodies::patchJob);
}

Response replaceJob(const Call& call) {
  return changeJob(call, bodies::replaceJob);
}

Response deleteJob(const Call& call) {
  call.commands().run(scheduler::deleteJob, call.ifConditionsHold(call.job()), call.isForced());
  return emptyAnswer(202);
}

Response disableJob(const Call& call) {
  using scheduler::Deallocation;
  const Value body = readBody(call, bodies::disableJob);
  const Job& job = call.ifConditionsHold(call.job());
  // The one other choice, `wait`, is what nodes call `taskcompletion`.
  call.commands().run(
      scheduler::disableJob, job,
      body["disableTasks"].as<Deallocation>().value_or(Deallocation::taskCompletion));
  return changedAnswer(call, 202, job.modified);
}

Response enableJob(const Call& call) {
  const Job& job = call.ifConditionsHold(call.job());
  call.commands().run(scheduler::enableJob, job);
  return changedAnswer(call, 202, job.modified);
}

Response terminateJob(const Call& call) {
  const Value body = readBody(call, bodies::terminateJob);
  const Job& job = call.ifConditionsHold(call.job());
  call.commands().run(scheduler::terminateJob, job, body["terminateReason"].text(),
                      call.isForced());
  return changedAnswer(call, 202, job.modified);
}

Response getTaskCounts(const Call& call) {
  JsonWriter json = beginAnswer(call.base(), "taskcountsresult/@Element");
  writeTaskCounts(json, call.job());
  return finishAnswer(json);
}

Response listPreparations(const Call& call) {
  const Job& job = call.job();
  if (!job.spec.preparation) throw BatchError(errors::jobPreparationTaskOrReleaseTaskNotSpecified);
  return listAnswer(call, preparationListing, job.nodes);
}

}  // namespace

std::span<const Route<Operation>> jobOperations() {
  static constexpr auto operations = std::to_array<Route<Operation>>({
      {"POST", "/jobs", {"Job_Add", addJob}},
      {"GET", "/jobs", {"Job_List", listJobs}},
      {"GET", "/jobs/{}", {"Job_Get", getJob}},
      {"PATCH", "/jobs/{}", {"Job_Patch", patchJob}},
      {"PUT", "/jobs/{}", {"Job_Update", replaceJob}},
      {"DELETE", "/jobs/{}", {"Job_Delete", deleteJob}},
      {"POST", "/jobs/{}/disable", {"Job_Disable", disableJob}},
      {"POST", "/jobs/{}/enable", {"Job_Enable", enableJob}},
      {"POST", "/jobs/{}/terminate", {"Job_Terminate", terminateJob}},
      {"GET", "/jobs/{}/taskcounts", {"Job_GetTaskCounts", getTaskCounts}},
      {"GET",
       "/jobs/{}/jobpreparationandreleasetaskstatus",
       {"Job_ListPreparationAndReleaseTaskStatus", listPreparations}},
      {"GET", "/jobschedules/{}/jobs", {"Job_ListFromJobSchedule", listJobsOfSchedule}},
  });
  return operations;
}

}  // namespace batchite::api::batch
