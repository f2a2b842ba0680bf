#include "scheduler/tasks/attempts.hpp"

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <string>
#include <utility>
#include <vector>

#include "scheduler/diagnostics.hpp"
#include "scheduler/jobs/job_states.hpp"
#include "scheduler/jobs/preparation.hpp"
#include "scheduler/jobs/stopping.hpp"
#include "scheduler/pools/node_states.hpp"
#include "scheduler/runs/run_results.hpp"
#include "scheduler/runs/runs.hpp"
#include "scheduler/tasks/dependencies.hpp"
#include "scheduler/tasks/exit_conditions.hpp"
#include "scheduler/tasks/multi_instance.hpp"
#include "scheduler/tasks/retention.hpp"
#include "scheduler/tasks/task_queues.hpp"

namespace batchite::scheduler {
namespace {

constexpr std::size_t maxRecentTasks = 5;

void charge(Account& account, Task& task, const Statistics& used) {
  task.wallClock = sumOf(task.wallClock, used.wallClock);
  task.waited = sumOf(task.waited, used.wait);
  if (used.use != ResourceUse{}) task.extras.edit().use += used.use;
  task.job->statistics += used;
  if (task.job->schedule != nullptr) task.job->schedule->statistics += used;
  account.statistics += used;
}

/// Of a placed task's pool.
Activity& activityOf(const Task& task) {
  return *task.disk->node->pool->activity;
}

void returnToQueue(Account& account, Task& task, std::string reason) {
  const std::vector<Node*> nodes = withdraw(account, task);
  removeTaskFiles(account, task);
  task.execution.start.reset();
  setTaskState(account, task, TaskState::active, std::move(reason));
  enqueue(account, task);
  reviewAround(account, *task.job, nodes);
}

void requeue(Account& account, Task& task) {
  ++task.requeues;
  task.extras.edit().lastRequeue = account.now();
  logRequeue(account, task);
  Activity& activity = activityOf(task);
  ++activity.requeues;
  activity.requeuedSlotHours += slotHoursOfAttempt(task, account.now());
  returnToQueue(account, task, "requeued");
}

/// Completes the task, and touches no other.
void settle(Account& account, Task& task, RunResult result) {
  assert(task.life.state != TaskState::completed);
  if (task.run != 0) {
    const Run& run = account.runs.at(task.run);
    result.exitCode = run.exitCodeIfKilled;
    result.containerId = run.containerId;
  }
  const std::vector<Node*> nodes = withdraw(account, task);
  Execution& execution = task.execution;
  execution.end = account.now();
  execution.exitCode = result.exitCode;
  execution.failure = result.failure;
  execution.setContainerId(result.containerId);
  std::string detail = result.failure ? result.failure->code : "success";
  if (result.exitCode) detail += ", exit code " + std::to_string(*result.exitCode);
  setTaskState(account, task, TaskState::completed, std::move(detail));
  logTaskEnd(account, task);
  charge(account, task, result.failure ? Statistics{.failed = 1} : Statistics{.succeeded = 1});
  task.timer.cancel();
  if (isRetained(task)) {
    ++task.disk->retainedTasks;
    keepFilesUntilRetentionEnds(account, task);
  }
  if (!nodes.empty()) {
    Activity& activity = activityOf(task);
    activity.lastTaskEnd = account.now();
    ++(result.failure ? activity.failed : activity.succeeded);
    if (!result.failure) ++nodes.front()->tasksSucceeded;
  }
  reviewAround(account, *task.job, nodes);
}

void applyExitConditions(Account& account, Task& task) {
  Job& job = *task.job;
  const ExitActions actions = exitActions(task.spec.details->exitConditions, task.execution);
  if (actions.dependents == DependencyAction::satisfy) {
    for (Task* dependent : satisfyDependents(task)) enqueue(account, *dependent);
  }
  if (!job.live()) return;
  if (&task == job.manager && job.spec.manager->killJobOnCompletion) {
    terminateJob(account, job, "JMComplete");
  } else if (job.spec.performsExitActions && actions.job == JobAction::terminate) {
    terminateJob(account, job, "TaskFailed");
  } else if (job.spec.performsExitActions && actions.job == JobAction::disable &&
             job.life.state != JobState::enabling) {
    disableJob(account, job, Deallocation::requeue);
  }
}

void noteRecentTask(Account& account, Node& node, const Task& task, int subtask) {
  if (node.recentTasks.size() == maxRecentTasks) node.recentTasks.erase(node.recentTasks.begin());
  node.recentTasks.reserve(maxRecentTasks);
  node.recentTasks.push_back({task.job->id, task.spec.id, subtask});
  account.touch(Part::node, node.pool->id, node.id);
}

/// Starts a placed task unless one of its nodes is still being prepared. Returns whether it did.
bool launchIfPrepared(Account& account, Task& task) {
  Job& job = *task.job;
  Node& node = *task.disk->node;
  if (waitsForPreparation(task)) return false;
  setTaskState(account, task, TaskState::running, node.id);
  task.execution.start = account.now();
  int subtask = 0;
  noteRecentTask(account, node, task, subtask);
  for (const auto& disk : task.extras->subtaskDisks)
    noteRecentTask(account, *disk->node, task, ++subtask);
  if (task.spec.details->coordination) {
    startInstances(account, task);
    return true;
  }
  const auto settings = settingsOf(task.spec);
  const RunRequest request{&task == job.manager ? RunKind::manager : RunKind::task,
                           node,
                           &job,
                           task.spec.id,
                           task.spec.commandLine,
                           *settings,
                           task.queuedUnder,
                           task.spec.constraints.maxWallClock,
                           task.exits};
  task.run = startRun(account, request, &task);
  return true;
}

}  // namespace

void assignTask(Account& account, Task& task, const std::vector<Node*>& nodes) {
  assert(task.wait == Wait::slots && std::ssize(nodes) == task.spec.details->instances);
  Job& job = *task.job;
  dequeue(task);
  task.disk = nodes.front()->disk;
  if (task.extras.isHeld()) {
    task.extras.edit().subtaskDisks.clear();
    task.extras.edit().subtasks.clear();
  }
  for (Node* node : nodes) {
    if (node != nodes.front()) task.extras.edit().subtaskDisks.push_back(node->disk);
    node->tasks.push_back(&task);
    node->usedSlots += task.spec.slots;
    node->pool->usedSlots += task.spec.slots;
    ++node->tasksPlaced;
    prepareNode(account, job, *node);
  }
  job.placed.emplace(task.serial, &task);
  logTaskStart(account, task);
  charge(account, task, {.wait = account.now() - task.life.since});
  Activity& activity = activityOf(task);
  const Duration wait = activity.addQueueWait(account.now() - task.readySince);
  account.touch(Part::queueWait, nodes.front()->pool->id, wait.count());
  activity.firstTaskReady = std::min(activity.firstTaskReady.value_or(never), task.readySince);
  activity.slotsPerNode = nodes.front()->pool->configuration.slotsPerNode;
  if (!launchIfPrepared(account, task)) {
    setTaskState(account, task, TaskState::preparing, nodes.front()->id);
  }
  reviewAround(account, job, nodes);
}

void completeTask(Account& account, Task& task, const RunResult& result) {
  settle(account, task, result);
  applyExitConditions(account, task);
}

// The list is a copy, because evicting changes the ones that callers pass.
// NOLINTNEXTLINE(performance-unnecessary-value-param)
void evictTasks(Account& account, std::vector<Task*> tasks, Deallocation option) {
  std::vector<Task*> ended;
  for (Task* task : tasks) {
    if (task->life.state == TaskState::preparing) {
      returnToQueue(account, *task, "taken off its node");
    } else if (option == Deallocation::requeue) {
      requeue(account, *task);
    } else if (option == Deallocation::terminate) {
      settle(account, *task, {.failure = endedByUser()});
      ended.push_back(task);
    }
  }
  // Exit conditions can evict tasks in their turn, so they wait until all of these have gone.
  for (Task* task : ended) applyExitConditions(account, *task);
}

std::vector<Node*> withdraw(Account& account, Task& task) {
  dequeue(task);
  if (!task.placed()) return {};
  if (task.run != 0) killRun(account, std::exchange(task.run, 0));
  stopSubtasks(account, task);
  if (task.life.state == TaskState::running) {
    charge(account, task, {.wallClock = account.now() - task.life.since});
    activityOf(task).busySlotHours += slotHoursOfAttempt(task, account.now());
  }
  std::vector<Node*> nodes = task.nodes();
  for (Node* node : nodes) {
    std::erase(node->tasks, &task);
    node->usedSlots -= task.spec.slots;
    node->pool->usedSlots -= task.spec.slots;
  }
  task.job->placed.erase(task.serial);
  return nodes;
}

void reviewAround(Account& account, Job& job, const std::vector<Node*>& nodes) {
  for (Node* node : nodes) reviewNode(account, *node);
  reviewJob(account, job);
}

void endAttempt(Account& account, Task& task, const RunResult& result) {
  assert(task.life.state == TaskState::running);
  task.run = 0;
  ++task.exits;
  ++task.disk->node->tasksRun;
  const bool retry = takeRetry(task.execution, task.spec.constraints, result, account.now());
  charge(account, task, {.use = result.use, .retries = retry ? 1 : 0});
  if (retry) {
    returnToQueue(
        account, task,
        "retry after " + (result.exitCode ? "exit code " + std::to_string(*result.exitCode)
                                          : result.failure->code));
  } else {
    completeTask(account, task, result);
  }
}

void endPreparation(Account& account, Job& job, Node& node) {
  JobOnNode& entry = job.nodes.at(node.id);
  entry.prepared = true;
  std::vector<Task*> waiting;
  for (Task* task : node.tasks) {
    if (task->job == &job && task->life.state == TaskState::preparing) waiting.push_back(task);
  }
  if (entry.preparation.failed()) {
    reviewBar(account, job, node);
    for (const Task* task : waiting) logPreparationFailure(account, *task);
    evictTasks(account, waiting, Deallocation::requeue);
    if (job.hasBatchAiRules && job.live()) terminateJob(account, job, "JobPreparationFailed");
  } else {
    for (Task* task : waiting) launchIfPrepared(account, *task);
  }
}

}  // namespace batchite::scheduler
