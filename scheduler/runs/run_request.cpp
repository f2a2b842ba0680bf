#include "scheduler/runs/run_request.hpp"

#include <algorithm>
#include <array>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/quick_text.hpp"
#include "scheduler/runs/staging.hpp"

namespace batchite::scheduler {
namespace {

const User* findPoolUser(const PoolConfiguration& pool, const std::string& name) {
  const auto found = std::ranges::find_if(
      pool.users, [&](const User& user) { return equalNoCase(user.name, name); });
  return found == pool.users.end() ? nullptr : &*found;
}

NodeUser userOf(const PoolConfiguration& pool, const User& user, RunKind kind) {
  if (const User* named = user.name.empty() ? nullptr : findPoolUser(pool, user.name)) {
    return {named->name, named->admin};
  }
  const std::size_t own = std::min(1 + static_cast<std::size_t>(kind), autoUsers.size() - 1);
  return {std::string(autoUsers.at(user.taskScope ? own : 0)), user.admin};
}

NodeUser userOf(const RunRequest& request) {
  return userOf(request.node.pool->configuration, request.settings.user, request.kind);
}

std::vector<std::string> othersDirectories(const RunRequest& request) {
  const auto isOthers = [&](const SpecialTask* task, RunKind kind) {
    return task == nullptr ||
           userOf(request.node.pool->configuration, task->settings.user, kind) != userOf(request);
  };
  std::vector<std::string> directories;
  if (isOthers(request.node.startTask.get(), RunKind::start)) directories.emplace_back("startup");
  const SpecialTask* preparation =
      request.job != nullptr ? request.job->spec.preparation.get() : nullptr;
  if (preparation != nullptr && isOthers(preparation, RunKind::preparation)) {
    directories.push_back(taskDirectory(*request.job, preparation->id));
  }
  return directories;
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
  const NodeUser user = userOf(request);
  constexpr std::size_t usualCount = 10;
  NameValues variables;
  variables.reserve(usualCount);
  const auto add = [&](std::string_view name, std::string_view value) {
    variables.push_back({std::string(name), std::string(value)});
  };
  add("AZ_BATCH_POOL_ID", request.node.pool->id);
  add("AZ_BATCH_NODE_ID", request.node.id);
  add("AZ_BATCH_NODE_IS_DEDICATED", request.node.tier == Tier::dedicated ? "true" : "false");
  add("AZ_BATCH_RESERVED_DISK_SPACE_BYTES", "1000000");
  add("AZ_BATCH_TASK_RESERVED_EPHEMERAL_DISK_SPACE_BYTES", "1000000");
  add("AZ_BATCH_TASK_USER", user.name);
  add("AZ_BATCH_TASK_USER_IDENTITY",
      std::string(request.settings.user.taskScope ? "Task" : "Pool") +
          (user.admin ? "Admin" : "NonAdmin"));
  if (request.node.disk->os == OperatingSystem::gnuLinux) add("USER", user.name);
  if (request.job != nullptr) {
    add("AZ_BATCH_JOB_ID", request.job->id);
    add("AZ_BATCH_TASK_ID", request.taskId);
  }
  if (request.ensemble) addEnsembleVariables(variables, *request.ensemble, request.node);
  return variables;
}

}  // namespace

std::string taskDirectory(const Job& job, std::string_view taskId) {
  return concatenate({job.directory, "/", taskId});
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
  const bool takesContainers =
      pool.containers || (request.job != nullptr && request.job->hasBatchAiRules);
  if (settings.container && !takesContainers) {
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
  return userOf(request).admin;
}

void describeNode(StartProcess& process, const Node& node) {
  const PoolConfiguration& pool = node.pool->configuration;
  process.packages = node.packages;
  process.mounts = pool.mounts;
  process.poolId = node.pool->id;
  process.node = addressOf(node);
  process.nodeAgent = pool.nodeAgent;
  for (const User& user : pool.users) process.namedUsers.push_back(user.name);
}

StartProcess processFor(const Account& account, RunId id, const RunRequest& request,
                        Location directory) {
  StartProcess process{.run = id,
                       .kind = request.kind,
                       .os = request.node.pool->configuration.os,
                       .directory = std::move(directory),
                       .commandLine = std::string(request.commandLine),
                       .serviceVariables = serviceVariables(request),
                       .resourceFiles = request.settings.resourceFiles,
                       .outputFiles = request.settings.outputFiles};
  std::erase_if(process.outputFiles, [&](const OutputFile& output) {
    return request.node.pool->configuration.identities.lack(output.identity);
  });
  describeNode(process, request.node);
  for (Package& package : findPackages(account, request.settings.packages)) {
    process.packages.push_back(std::move(package));
  }
  process.user = userOf(request);
  process.othersDirectories = othersDirectories(request);
  process.queuedUnder = request.queuedUnder;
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
