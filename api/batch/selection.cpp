#include "api/batch/selection.hpp"

#include <algorithm>
#include <array>

#include <fmt/format.h>

#include "api/batch/model/models.hpp"
#include "api/batch/model/value.hpp"

namespace batchite::api::batch {
namespace {

struct Selectable {
  std::string_view entitySet;
  const Body* request;     ///< The model of the request whose members the record echoes, if any.
  std::string_view added;  ///< The members that the service adds, joined by `|`.
};

constexpr std::string_view ofJobsAndSchedules =
    "url|eTag|lastModified|creationTime|state|stateTransitionTime|previousState|"
    "previousStateTransitionTime|executionInfo|stats";

constexpr auto selectables = std::to_array<Selectable>({
    {"tasks", &bodies::addTask,
     "url|eTag|lastModified|creationTime|state|stateTransitionTime|previousState|"
     "previousStateTransitionTime|executionInfo|nodeInfo|stats"},
    {"jobs", &bodies::addJob, ofJobsAndSchedules},
    {"jobschedules", &bodies::addSchedule, ofJobsAndSchedules},
    {"pools", &bodies::addPool,
     "url|eTag|lastModified|creationTime|state|stateTransitionTime|allocationState|"
     "allocationStateTransitionTime|resizeErrors|currentDedicatedNodes|currentLowPriorityNodes|"
     "currentNodeCommunicationMode|autoScaleRun|identity|stats"},
    {"nodes", nullptr,
     "id|url|state|schedulingState|stateTransitionTime|lastBootTime|allocationTime|ipAddress|"
     "ipv6Address|publicIPAddress|publicIPv6Address|affinityId|vmSize|totalTasksRun|"
     "totalTasksSucceeded|runningTasksCount|runningTaskSlotsCount|recentTasks|startTask|"
     "startTaskInfo|certificateReferences|errors|isDedicated|endpointConfiguration|nodeAgentInfo|"
     "virtualMachineInfo"},
    {"subtaskinfo", nullptr,
     "id|nodeInfo|startTime|endTime|exitCode|containerInfo|failureInfo|state|stateTransitionTime|"
     "previousState|previousStateTransitionTime|result"},
    {"jobpreparationandreleasetaskstatuslist", nullptr,
     "poolId|nodeId|nodeUrl|jobPreparationTaskExecutionInfo|jobReleaseTaskExecutionInfo"},
    {"extensions", nullptr, "provisioningState|vmExtension|instanceView"},
    {"certificates", nullptr,
     "thumbprint|thumbprintAlgorithm|url|state|stateTransitionTime|previousState|"
     "previousStateTransitionTime|publicData|deleteCertificateError"},
});

/// Case counts.
bool hasMember(const Selectable& record, std::string_view name, Version version) {
  if (findListed(record.added, name) == name) return true;
  return record.request != nullptr &&
         std::ranges::any_of(record.request->model->members, [&](const Field& field) {
           return field.name == name && field.versions.include(version);
         });
}

}  // namespace

std::vector<std::string> readSelection(const Call& call, std::string_view entitySet) {
  std::vector<std::string> names = call.selection();
  if (names.empty() || call.version == later) return names;
  const auto* record = std::ranges::find(selectables, entitySet, &Selectable::entitySet);
  for (const std::string& name : names) {
    if (record != selectables.end() && !hasMember(*record, name, call.version)) {
      throw call.invalidQuery(
          "$select", fmt::format("Could not find a property named '{}' on {}", name, entitySet));
    }
  }
  return names;
}

}  // namespace batchite::api::batch
