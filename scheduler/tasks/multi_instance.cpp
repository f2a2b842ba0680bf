#include "scheduler/tasks/multi_instance.hpp"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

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
  const auto hasRule = [&](RunKind kind, std::string_view commandLine) {
    return account.settings.rules.firstMatch(
               {kind, task.disk->poolId, task.job->id, task.spec.id, commandLine}) != nullptr;
  };
  return (account.settings.simulateTasks || hasRule(RunKind::task, task.spec.commandLine)) &&
         !hasRule(RunKind::coordination, task.spec.details->coordination->commandLine);
}

Time attemptDeadline(const Task& task) {
  return after(task.life.since, task.spec.constraints.maxWallClock);
}

void startPrimary(Account& account, Task& task, std::shared_ptr<const Ensemble> ensemble) {
  const auto settings = settingsOf(task.spec);
  const RunRequest request{RunKind::task,
                           *task.disk->node,
                           task.job,
                           task.spec.id,
                           task.spec.commandLine,
                           *settings,
                           task.queuedUnder,
                           timeLeft(account, attemptDeadline(task)),
                           task.exits,
                           std::move(ensemble)};
  task.run = startRun(account, request, &task);
}

void startCoordination(Account& account, Task& task, Subtask& subtask, Node& node,
                       const std::shared_ptr<const Ensemble>& ensemble) {
  const Coordination& command = *task.spec.details->coordination;
  const RunRequest request{RunKind::coordination,
                           node,
                           task.job,
                           task.spec.id,
                           command.commandLine,
                           command.settings,
                           task.queuedUnder,
                           forever,
                           task.exits,
                           ensemble};
  subtask.run = startRun(account, request, Instance{&task, &subtask, ensemble});
}

}  // namespace

void startInstances(Account& account, Task& task) {
  if (skipsCoordination(account, task)) {
    for (const auto& disk : task.extras->subtaskDisks) {
      task.job->disks.try_emplace(disk->name, disk);
      account.outbox.effects.emplace_back(LeaveFiles{
          {disk->name, taskDirectory(*task.job, task.spec.id)}, disk->os, nullptr, account.now()});
    }
    startPrimary(account, task, nullptr);
    return;
  }
  const std::vector<Node*> nodes = task.nodes();
  const auto ensemble = std::make_shared<Ensemble>(Ensemble{.folder = ensembleFolder(task)});
  for (const Node* node : nodes) ensemble->nodes.push_back(addressOf(*node));

  task.run = startIdleRun(account, task);
  limitRun(account, task.run, attemptDeadline(task));
  std::vector<Subtask>& subtasks = task.extras.edit().subtasks;
  subtasks.resize(nodes.size());
  for (std::size_t index = 0; index < nodes.size(); ++index) {
    startCoordination(account, task, subtasks[index], *nodes[index], ensemble);
  }
}

void endCoordination(Account& account, const Instance& instance, const RunResult& result) {
  Task& task = *instance.task;
  Subtask& subtask = *instance.subtask;
  if (!result.leftProcesses) subtask.run = 0;
  subtask.running = false;
  subtask.exitCode = result.exitCode;
  subtask.failure = result.failure;
  account.touch(Part::task, task.job->id, task.spec.id);
  if (result.failure || std::ranges::any_of(task.extras->subtasks, &Subtask::running)) return;
  closeRun(account, task.run);
  startPrimary(account, task, instance.ensemble);
  reportTask(account, task, "updated", "coordination succeeded");
}

void stopSubtasks(Account& account, Task& task) {
  if (task.extras->subtasks.empty()) return;
  for (Subtask& subtask : task.extras.edit().subtasks) {
    const RunId run = std::exchange(subtask.run, 0);
    if (subtask.running) {
      subtask = {
          .running = false, .exitCode = killedExitCode(task.disk->os), .failure = endedByUser()};
      if (run != 0) killRun(account, run);
    } else if (run != 0) {
      account.outbox.effects.emplace_back(KillProcess{run});
    }
  }
  for (const Node* node : task.nodes()) {
    account.outbox.effects.emplace_back(RemoveFiles{{node->disk->name, ensembleFolder(task)}});
  }
}

}  // namespace batchite::scheduler
