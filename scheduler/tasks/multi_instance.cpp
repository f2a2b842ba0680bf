#include "scheduler/tasks/multi_instance.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "scheduler/runs/run_results.hpp"
#include "scheduler/runs/runs.hpp"
#include "scheduler/tasks/task_queues.hpp"

namespace batchite::scheduler {
namespace {

std::string ensembleFolder(const Task& task) {
  return fmt::format("volatile/instance-{}", task.serial);
}

/// A simulated task takes the time of its own rule alone, unless its coordination has one too.
bool skipsCoordination(const Account& account, const Task& task) {
  const auto hasRule = [&](RunKind kind, const std::string& commandLine) {
    return firstMatch(account.settings.rules, {kind, task.disk->poolId, task.job->id, task.spec.id,
                                               commandLine}) != nullptr;
  };
  return (account.settings.simulateTasks || hasRule(RunKind::task, task.spec.commandLine)) &&
         !hasRule(RunKind::coordination, task.spec.details->coordination->commandLine);
}

Time attemptDeadline(const Task& task) {
  return after(task.life.since, task.spec.constraints.maxWallClock);
}

void startPrimary(Account& account, Task& task, std::shared_ptr<const Ensemble> ensemble,
                  std::function<void(RunResult)> onEnd) {
  const RunRequest request{RunKind::task,
                           *task.disk->node,
                           task.job,
                           task.spec.id,
                           task.spec.commandLine,
                           task.spec.details->settings,
                           timeLeft(account, attemptDeadline(task)),
                           task.exits,
                           std::move(ensemble)};
  task.run = startRun(account, request, std::move(onEnd));
}

void endCoordination(Account& account, Task& task, Subtask& subtask, const RunResult& result,
                     const std::shared_ptr<const Ensemble>& ensemble) {
  subtask.running = false;
  subtask.exitCode = result.exitCode;
  subtask.failure = result.failure;
  account.touch(Part::task, task.job->id, task.spec.id);
  if (result.failure) {
    endIdleRun(account, task.run, result);
  } else if (std::ranges::none_of(task.subtasks, &Subtask::running)) {
    auto onEnd = std::move(account.runs.at(task.run).onEnd);
    killRun(account, task.run);
    startPrimary(account, task, ensemble, std::move(onEnd));
    reportTask(account, task, "updated", "coordination succeeded");
  }
}

void startCoordination(Account& account, Task& task, Subtask& subtask, Node& node,
                       const std::shared_ptr<const Ensemble>& ensemble) {
  const Coordination& command = *task.spec.details->coordination;
  const RunRequest request{
      RunKind::coordination, node,    task.job,   task.spec.id, command.commandLine,
      command.settings,      forever, task.exits, ensemble};
  subtask.run = startRun(account, request, nullptr);
  Run& run = account.runs.at(subtask.run);
  run.onEnd = [&account, &task, &subtask, ensemble, real = run.real](const RunResult& result) {
    if (!real || !result.exitCode) subtask.run = 0;
    endCoordination(account, task, subtask, result, ensemble);
  };
}

}  // namespace

void startInstances(Account& account, Task& task, const std::function<void(RunResult)>& onEnd) {
  if (skipsCoordination(account, task)) {
    for (const auto& disk : task.subtaskDisks) {
      task.job->disks.try_emplace(disk->name, disk);
      account.outbox.effects.emplace_back(LeaveFiles{
          {disk->name, taskDirectory(*task.job, task.spec.id)}, disk->os, nullptr, account.now()});
    }
    startPrimary(account, task, nullptr, onEnd);
    return;
  }
  const std::vector<Node*> nodes = task.nodes();
  const auto ensemble = std::make_shared<Ensemble>(Ensemble{.folder = ensembleFolder(task)});
  for (const Node* node : nodes) ensemble->nodes.push_back(addressOf(*node));

  task.run = startIdleRun(account, onEnd);
  limitRun(account, task.run, attemptDeadline(task));
  task.subtasks.resize(nodes.size());
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    startCoordination(account, task, task.subtasks[index], *nodes[index], ensemble);
  }
}

void stopSubtasks(Account& account, Task& task) {
  if (task.subtasks.empty()) return;
  for (Subtask& subtask : task.subtasks) {
    const RunId run = std::exchange(subtask.run, 0);
    if (subtask.running) {
      subtask = {.running = false, .exitCode = killedExitCode, .failure = endedByUser()};
      if (run != 0) killRun(account, run);
    } else if (run != 0) {
      account.outbox.effects.emplace_back(KillProcess{run});
    }
  }
  for (const Node* node : task.nodes()) {
    account.outbox.effects.emplace_back(RemoveFiles{{node->disk->name, ensembleFolder(task)}});
  }
}

NodeAddress addressOf(const Node& node) {
  // The `ipAddress` that the node reports, with 127 for its 10.
  const int host = node.ordinal + 4;
  return {fmt::format("127.{}.{}.{}", host / 65536, host / 256 % 256, host % 256),
          "tvm-" + node.id.substr(node.id.find('_') + 1, 12), node.disk->name};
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

}  // namespace batchite::scheduler
