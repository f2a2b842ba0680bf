// Workspaces and experiments: the folders that clusters and jobs are kept in.

#include <array>
#include <utility>

#include "api/batchai/resources.hpp"
#include "api/management/answers.hpp"

namespace batchite::api::management::batchai {
namespace {

ById<Workspace>& workspacesOf(const Call& call) {
  return groupOf(call).holdings<Workspaces>().byName;
}

Description describeWorkspace(const Workspace& workspace) {
  Description item = describeResource(workspace, "workspaces");
  item.others = [&](JsonWriter& json) {
    writeMember(json.member("location", workspace.location), workspace.tags);
  };
  return item;
}

Description describeExperiment(const Experiment& experiment) {
  return describeResource(experiment, "workspaces/experiments");
}

void releaseExperiment(scheduler::Commands commands, const Experiment& experiment) {
  for (const auto& [name, job] : experiment.jobs) releaseJob(commands, job);
}

void releaseWorkspace(scheduler::Commands commands, const Workspace& workspace) {
  for (const auto& [name, experiment] : workspace.experiments) {
    releaseExperiment(commands, experiment);
  }
  for (const auto& [name, cluster] : workspace.clusters) releaseCluster(commands, cluster);
}

Response putWorkspace(const Call& call) {
  const Value body = readBody(call, bodies::putLocated);
  const Workspace given{
      newResource(call, groupOf(call).id + "/providers/Microsoft.BatchAI", "workspaces"),
      regionName(body["location"].text()), body["tags"]};
  Workspace& workspace = workspacesOf(call).try_emplace(given.name, given).first->second;
  if (workspace.location != given.location) {
    throw ArmError(409, "InvalidResourceLocation",
                   "The resource '" + workspace.name + "' already exists in location '" +
                       workspace.location + "'.");
  }
  workspace.tags = given.tags;
  return itemAnswer(describeWorkspace(workspace));
}

Response patchWorkspace(const Call& call) {
  Workspace& workspace = workspaceOf(call);
  if (Value tags = readBody(call, bodies::patchTags).take("tags")) workspace.tags = std::move(tags);
  return itemAnswer(describeWorkspace(workspace));
}

Response getWorkspace(const Call& call) {
  return itemAnswer(describeWorkspace(workspaceOf(call)));
}

Response deleteWorkspace(const Call& call) {
  const auto removed = workspacesOf(call).extract(call.parameters[2]);
  if (!removed) return {.status = 204};
  releaseWorkspace(homeCommands(call), removed.mapped());
  return accepted(call, removed.mapped());
}

Response listWorkspaces(const Call& call) {
  return listAnswer(call, resourcesOf<Workspaces>(call));
}

Response putExperiment(const Call& call) {
  Workspace& workspace = workspaceOf(call);
  const Experiment given{newResource(call, workspace.id, "experiments")};
  return itemAnswer(
      describeExperiment(workspace.experiments.try_emplace(given.name, given).first->second));
}

Response getExperiment(const Call& call) {
  return itemAnswer(describeExperiment(experimentOf(call)));
}

Response deleteExperiment(const Call& call) {
  Workspace& workspace = workspaceOf(call);
  const auto removed = workspace.experiments.extract(call.parameters[3]);
  if (!removed) return {.status = 204};
  releaseExperiment(homeCommands(call), removed.mapped());
  return accepted(call, workspace);
}

Response listExperiments(const Call& call) {
  std::vector<Description> items;
  for (const auto& [name, experiment] : workspaceOf(call).experiments) {
    items.push_back(describeExperiment(experiment));
  }
  return listAnswer(call, items);
}

}  // namespace

std::vector<Description> Workspaces::resources(const Call& /*call*/) const {
  std::vector<Description> items;
  items.reserve(byName.size());
  for (const auto& [name, workspace] : byName) items.push_back(describeWorkspace(workspace));
  return items;
}

void Workspaces::release(const Call& call) {
  for (const auto& [name, workspace] : byName) releaseWorkspace(homeCommands(call), workspace);
}

Workspace& workspaceOf(const Call& call) {
  ById<Workspace>& workspaces = workspacesOf(call);
  const std::string& name = call.parameters.at(2);
  if (const auto found = workspaces.find(name); found != workspaces.end()) return found->second;
  throw ArmError(404, "WorkspaceNotFound", "The specified workspace " + name + " is not found");
}

Experiment& experimentOf(const Call& call) {
  ById<Experiment>& experiments = workspaceOf(call).experiments;
  const std::string& name = call.parameters.at(3);
  if (const auto found = experiments.find(name); found != experiments.end()) return found->second;
  throw ArmError(404, "ExperimentNotFound", "The specified experiment " + name + " is not found");
}

std::span<const Route> workspaceRoutes() {
  constexpr std::string_view all = "/providers/Microsoft.BatchAI/workspaces";
  static constexpr auto routes = std::to_array<Route>({
      {"GET", {inSubscription, all}, listWorkspaces},
      {"GET", {inGroup, all}, listWorkspaces},
      {"PUT", inWorkspace, putWorkspace},
      {"PATCH", inWorkspace, patchWorkspace},
      {"GET", inWorkspace, getWorkspace},
      {"DELETE", inWorkspace, deleteWorkspace},
      {"GET", {inWorkspace, "/experiments"}, listExperiments},
      {"PUT", {inWorkspace, "/experiments/{}"}, putExperiment},
      {"GET", {inWorkspace, "/experiments/{}"}, getExperiment},
      {"DELETE", {inWorkspace, "/experiments/{}"}, deleteExperiment},
  });
  return routes;
}

}  // namespace batchite::api::management::batchai
