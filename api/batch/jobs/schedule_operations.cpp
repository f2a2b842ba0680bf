#include <array>
#include <utility>

#include "api/batch/jobs/job_input.hpp"
#include "api/batch/jobs/job_spec.hpp"
#include "api/batch/listing.hpp"
#include "api/batch/model/models.hpp"
#include "api/batch/model/validation.hpp"
#include "api/batch/operations.hpp"
#include "api/batch/output.hpp"
#include "scheduler/jobs/schedules.hpp"

namespace batchite::api::batch {
namespace {

using scheduler::Schedule;

void writeSchedule(JsonWriter& json, const Call& call, const Schedule& schedule) {
  const std::string path = schedulePath(schedule.id);
  writeIdentity(json, schedule.id, call.base() + path, schedule.created, schedule.modified);
  writeLifecycle(json, schedule.life);
  fromDocument(schedule.spec.document).writeMembers(json, call.version);
  json.key("executionInfo").beginObject().member("nextRunTime", schedule.nextRun);
  if (schedule.jobsMade > 0) {
    const std::string id = schedule.jobId(schedule.jobsMade);
    json.key("recentJob").beginObject().member("url", call.base() + jobPath(id));
    json.member("id", id).endObject();
  }
  json.member("endTime", schedule.ended).endObject();
  writeStatisticsIfWanted(json, call, path, schedule.created, schedule.statistics, true);
}

// clang-format off
constexpr auto scheduleProperties = std::to_array<Filterable<Schedule>>({
    {"id", FilterKind::id, [](const Schedule& s) -> FilterValue { return s.id; }},
    {"state", FilterKind::word, [](const Schedule& s) -> FilterValue { return nameOf(s.life.state); }},
    {"stateTransitionTime", FilterKind::time, [](const Schedule& s) -> FilterValue { return s.life.since; }},
    {"creationTime", FilterKind::time, [](const Schedule& s) -> FilterValue { return s.created; }},
    {"lastModified", FilterKind::time, [](const Schedule& s) -> FilterValue { return s.modified; }},
    {"executionInfo/endTime", FilterKind::time, [](const Schedule& s) { return filterValue(s.ended); }},
    {"schedule/doNotRunUntil", FilterKind::time, [](const Schedule& s) { return filterValue(s.spec.recurrence.doNotRunUntil); }},
    {"schedule/doNotRunAfter", FilterKind::time, [](const Schedule& s) { return filterValue(s.spec.recurrence.doNotRunAfter); }},
});
// clang-format on

Response addSchedule(const Call& call) {
  Value body = readBody(call, bodies::addSchedule);
  const Value id = body.take("id");
  const Schedule& schedule =
      call.commands().run(scheduler::addSchedule, id.text(), readSchedule(call, std::move(body)));
  return createdAnswer(call, schedulePath(schedule.id), schedule.modified);
}

Response listSchedules(const Call& call) {
  return listAnswer(call, Listing<Schedule>{"jobschedules", writeSchedule, scheduleProperties},
                    call.account().schedules);
}

Response getSchedule(const Call& call) {
  return recordAnswer(call, "jobschedules", call.ifConditionsHold(call.schedule()), writeSchedule);
}

Response scheduleExists(const Call& call) {
  return emptyAnswer(200, call.ifConditionsHold(call.schedule()).modified);
}

template <const Body& Shape>
Response changeSchedule(const Call& call) {
  const Value changes = readBody(call, Shape);
  const Schedule& schedule = call.ifConditionsHold(call.schedule());
  Value merged = fromDocument(schedule.spec.document);
  merged.apply(changes, Shape);
  call.commands().run(scheduler::updateSchedule, schedule,
                      readSchedule(call, std::move(merged), autoPoolOf(schedule.spec.job)));
  return changedAnswer(call, 200, schedule.modified);
}

template <bool Enabled>
Response switchSchedule(const Call& call) {
  const Schedule& schedule = call.ifConditionsHold(call.schedule());
  call.commands().run(scheduler::setScheduleEnabled, schedule, Enabled);
  return changedAnswer(call, 204, schedule.modified);
}

Response terminateSchedule(const Call& call) {
  const Schedule& schedule = call.ifConditionsHold(call.schedule());
  call.commands().run(scheduler::terminateSchedule, schedule, call.isForced());
  return changedAnswer(call, 202, schedule.modified);
}

Response deleteSchedule(const Call& call) {
  call.commands().run(scheduler::deleteSchedule, call.ifConditionsHold(call.schedule()),
                      call.isForced());
  return emptyAnswer(202);
}

}  // namespace

std::span<const Route<Operation>> scheduleOperations() {
  static constexpr auto operations = std::to_array<Route<Operation>>({
      {"POST", "/jobschedules", {"JobSchedule_Add", addSchedule}},
      {"GET", "/jobschedules", {"JobSchedule_List", listSchedules}},
      {"GET", "/jobschedules/{}", {"JobSchedule_Get", getSchedule}},
      {"HEAD", "/jobschedules/{}", {"JobSchedule_Exists", scheduleExists}},
      {"PATCH", "/jobschedules/{}", {"JobSchedule_Patch", changeSchedule<bodies::patchSchedule>}},
      {"PUT", "/jobschedules/{}", {"JobSchedule_Update", changeSchedule<bodies::replaceSchedule>}},
      {"DELETE", "/jobschedules/{}", {"JobSchedule_Delete", deleteSchedule}},
      {"POST", "/jobschedules/{}/disable", {"JobSchedule_Disable", switchSchedule<false>}},
      {"POST", "/jobschedules/{}/enable", {"JobSchedule_Enable", switchSchedule<true>}},
      {"POST", "/jobschedules/{}/terminate", {"JobSchedule_Terminate", terminateSchedule}},
  });
  return operations;
}

}  // namespace batchite::api::batch
