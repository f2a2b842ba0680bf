#include "scheduler/runs/run_request.hpp"

#include <algorithm>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "scheduler/runs/staging.hpp"

namespace batchite::scheduler {
namespace {

const User* findPoolUser(const PoolConfiguration& pool, const std::string& name) {
  const auto found = std::ranges::find_if(
      pool.users, [&](const User& user) { return equalNoCase(user.name, name); });
  return found == pool.users.end() ? nullptr : &*found;
}

void addEnsembleVariables(NameValues& variables, const Ensemble& ensemble, const Node& node) {
  std::vector<std::string_view> addresses;
  std::string withCores = std::to_string(ensemble.nodes.size());
  for (const NodeAddress& member : ensemble.nodes) {
    addresses.push_back(member.ip);
    withCores += fmt::format(" {} {}", member.ip, node.pool->configuration.size.cores);
  }
  const NodeAddress& primary = ensemble.nodes.front();
  variables.push_back({"AZ_BATCH_NODE_LIST", fmt::format("{}", fmt::join(addresses, ";"))});
  variables.push_back({"AZ_BATCH_HOST_LIST", fmt::format("{}", fmt::join(addresses, ","))});
  variables.push_back({"AZ_BATCH_MASTER_NODE", primary.ip + ":6000"});
  variables.push_back(
      {"AZ_BATCH_IS_CURRENT_NODE_MASTER", primary.disk == node.disk->name ? "true" : "false"});
  variables.push_back({"CCP_NODES", withCores});
}

NameValues serviceVariables(const RunRequest& request) {
  const User& user = request.settings.user;
  NameValues variables{
      {"AZ_BATCH_POOL_ID", request.node.pool->id},
      {"AZ_BATCH_NODE_ID", request.node.id},
      {"AZ_BATCH_NODE_IS_DEDICATED", request.node.tier == Tier::dedicated ? "true" : "false"},
      {"AZ_BATCH_TASK_RESERVED_EPHEMERAL_DISK_SPACE_BYTES", "1000000"},
      {"AZ_BATCH_TASK_USER", user.name.empty() ? "_azbatch" : user.name},
      {"AZ_BATCH_TASK_USER_IDENTITY", std::string(user.taskScope ? "Task" : "Pool") +
                                          (runsAsAdmin(request) ? "Admin" : "NonAdmin")}};
  if (request.job != nullptr) {
    variables.push_back({"AZ_BATCH_JOB_ID", request.job->id});
    variables.push_back({"AZ_BATCH_TASK_ID", std::string(request.taskId)});
  }
  if (request.ensemble) addEnsembleVariables(variables, *request.ensemble, request.node);
  return variables;
}

}  // namespace

std::string taskDirectory(const Job& job, std::string_view taskId) {
  return job.directory + '/' + std::string(taskId);
}

NodeAddress addressOf(const Node& node) {
  // The `ipAddress` that the node reports, with 127 for its 10.
  const int host = node.ordinal + 4;
  return {fmt::format("127.{}.{}.{}", host / 65536, host / 256 % 256, host % 256),
          "tvm-" + node.id.substr(node.id.find('_') + 1, 12), node.disk->name};
}

std::optional<Problem> checkOnNode(const RunRequest& request) {
  const PoolConfiguration& pool = request.node.pool->configuration;
  const CommandSettings& settings = request.settings;
  if (!settings.user.name.empty() && findPoolUser(pool, settings.user.name) == nullptr) {
    return Problem{"TaskSchedulingConstraintFailed",
                   "The task could not be scheduled due to a constraint",
                   {{"Reason", "The user used to run the task is not found"}}};
  }
  if (settings.container && !pool.containers) {
    return Problem{"ContainerPoolNotSupported",
                   "The compute node does not support container feature",
                   {{"Message", "The pool has no containerConfiguration"}}};
  }
  const bool needsContainer = request.kind == RunKind::task || request.kind == RunKind::manager ||
                              request.kind == RunKind::coordination;
  if (pool.containers && needsContainer && !settings.container) {
    return Problem{
        "ContainerInvalidSettings",
        "At least one value of specified task container settings is invalid",
        {{"ContainerSettings", "None"},
         {"Message", "Container-enabled compute node requires task container settings"}}};
  }
  return std::nullopt;
}

bool runsAsAdmin(const RunRequest& request) {
  const User& user = request.settings.user;
  return user.name.empty() ? user.admin
                           : findPoolUser(request.node.pool->configuration, user.name)->admin;
}

StartProcess processFor(const Account& account, RunId id, const RunRequest& request,
                        Location directory) {
  StartProcess process{.run = id,
                       .kind = request.kind,
                       .os = request.node.pool->configuration.os,
                       .directory = std::move(directory),
                       .commandLine = request.commandLine,
                       .serviceVariables = serviceVariables(request),
                       .resourceFiles = request.settings.resourceFiles,
                       .outputFiles = request.settings.outputFiles,
                       .packages = request.node.packages,
                       .mounts = request.node.pool->configuration.mounts};
  for (Package& package : findPackages(account, request.settings.packages)) {
    process.packages.push_back(std::move(package));
  }
  process.node = addressOf(request.node);
  process.container = request.settings.container;
  process.ensemble = request.ensemble;
  if (const Job* job = request.job) {
    process.userVariables = job->spec.environment;
    if (request.settings.getsToken) process.tokenForJob = job->id;
    if (job->spec.preparation && request.kind != RunKind::preparation) {
      process.preparationPath = taskDirectory(*job, job->spec.preparation->id);
    }
  }
  const NameValues& own = request.settings.environment;
  process.userVariables.insert(process.userVariables.end(), own.begin(), own.end());
  return process;
}

}  // namespace batchite::scheduler
