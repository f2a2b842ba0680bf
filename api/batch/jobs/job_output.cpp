#include "api/batch/jobs/job_output.hpp"

#include <array>

#include "api/batch/model/value.hpp"
#include "api/batch/output.hpp"
#include "scheduler/runs/runs.hpp"

namespace batchite::api::batch {
namespace {

using namespace scheduler;

void writeSpecialRun(JsonWriter& json, const Call& call, const JobOnNode& entry,
                     const SpecialTask& task, const SpecialRun& run) {
  json.beginObject().member("state", specialStateOf(run.execution));
  writeTaskRoot(json, call, *entry.disk, taskDirectory(call.job(), task.id));
  writeExecution(json, run.execution, &run == &entry.preparation);
  json.endObject();
}

void writeJobOnNode(JsonWriter& json, const Call& call, const JobOnNode& entry) {
  const JobSpec& spec = call.job().spec;
  const Disk& disk = *entry.disk;
  json.member("poolId", disk.poolId).member("nodeId", disk.nodeId);
  json.member("nodeUrl", call.base() + nodePath(disk.poolId, disk.nodeId));
  writeSpecialRun(json.key("jobPreparationTaskExecutionInfo"), call, entry, *spec.preparation,
                  entry.preparation);
  if (entry.release) {
    writeSpecialRun(json.key("jobReleaseTaskExecutionInfo"), call, entry, *spec.release,
                    *entry.release);
  }
}

void writeCounts(JsonWriter& json, const TaskCounts& counts) {
  // Azure's counts trail its tasks, and leave out those that were added a moment ago.
  json.beginObject().member("active", counts.active - counts.awaitingPickup);
  json.member("running", counts.running).member("completed", counts.succeeded + counts.failed);
  json.member("succeeded", counts.succeeded).member("failed", counts.failed).endObject();
}

template <auto Read>
FilterValue ofPreparation(const JobOnNode& entry) {
  return filterValue(std::invoke(Read, entry.preparation.execution));
}

template <auto Read>
FilterValue ofRelease(const JobOnNode& entry) {
  return entry.release ? filterValue(std::invoke(Read, entry.release->execution)) : FilterValue();
}

// clang-format off
constexpr auto jobProperties = std::to_array<Filterable<Job>>({
    {"id", FilterKind::id, [](const Job& j) -> FilterValue { return j.id; }},
    {"state", FilterKind::word, [](const Job& j) -> FilterValue { return nameOf(j.life.state); }},
    {"stateTransitionTime", FilterKind::time, [](const Job& j) -> FilterValue { return j.life.since; }},
    {"creationTime", FilterKind::time, [](const Job& j) -> FilterValue { return j.created; }},
    {"lastModified", FilterKind::time, [](const Job& j) -> FilterValue { return j.modified; }},
    {"executionInfo/poolId", FilterKind::id, [](const Job& j) -> FilterValue { return j.poolId; }},
    {"executionInfo/startTime", FilterKind::time, [](const Job& j) -> FilterValue { return j.created; }},
    {"executionInfo/endTime", FilterKind::time, [](const Job& j) { return filterValue(j.ended); }},
});

constexpr auto preparationProperties = std::to_array<Filterable<JobOnNode>>({
    {"poolId", FilterKind::word, [](const JobOnNode& e) -> FilterValue { return e.disk->poolId; }},
    {"nodeId", FilterKind::word, [](const JobOnNode& e) -> FilterValue { return e.disk->nodeId; }},
    {"jobPreparationTaskExecutionInfo/state", FilterKind::word, ofPreparation<specialStateOf>},
    {"jobPreparationTaskExecutionInfo/result", FilterKind::word, ofPreparation<resultOf>},
    {"jobPreparationTaskExecutionInfo/startTime", FilterKind::time, ofPreparation<&Execution::start>},
    {"jobPreparationTaskExecutionInfo/endTime", FilterKind::time, ofPreparation<&Execution::end>},
    {"jobPreparationTaskExecutionInfo/exitCode", FilterKind::number, ofPreparation<&Execution::exitCode>},
    {"jobReleaseTaskExecutionInfo/state", FilterKind::word, ofRelease<specialStateOf>},
    {"jobReleaseTaskExecutionInfo/result", FilterKind::word, ofRelease<resultOf>},
    {"jobReleaseTaskExecutionInfo/startTime", FilterKind::time, ofRelease<&Execution::start>},
    {"jobReleaseTaskExecutionInfo/endTime", FilterKind::time, ofRelease<&Execution::end>},
    {"jobReleaseTaskExecutionInfo/exitCode", FilterKind::number, ofRelease<&Execution::exitCode>},
});
// clang-format on

}  // namespace

void writeJob(JsonWriter& json, const Call& call, const Job& job) {
  const std::string path = jobPath(job.id);
  writeIdentity(json, job.id, call.base() + path, job.created, job.modified);
  writeLifecycle(json, job.life);
  fromDocument(job.spec.document).writeMembers(json, call.version);
  json.key("executionInfo").beginObject();
  json.member("startTime", job.created).member("endTime", job.ended).member("poolId", job.poolId);
  if (job.schedulingError) writeFailure(json.key("schedulingError"), *job.schedulingError);
  json.member("terminateReason", job.terminateReason).endObject();
  writeStatisticsIfWanted(json, call, path, job.created, job.statistics, true);
}

void writeTaskCounts(JsonWriter& json, const Job& job) {
  writeCounts(json.key("taskCounts"), job.counts);
  writeCounts(json.key("taskSlotCounts"), job.slotCounts);
}

constexpr Listing<Job> jobListing{"jobs", writeJob, jobProperties};
// A schedule's jobs cannot be filtered by id.
constexpr Listing<Job> scheduledJobListing{"jobs", writeJob, std::span(jobProperties).subspan(1)};
constexpr Listing<JobOnNode> preparationListing{"jobpreparationandreleasetaskstatuslist",
                                                writeJobOnNode, preparationProperties};

}  // namespace batchite::api::batch
