#include "scheduler/tasks.hpp"

#include <utility>

#include "scheduler/dependencies.hpp"
#include "scheduler/errors.hpp"
#include "scheduler/exit_conditions.hpp"
#include "scheduler/jobs.hpp"
#include "scheduler/nodes.hpp"
#include "scheduler/placement.hpp"
#include "scheduler/preparation.hpp"
#include "scheduler/runs.hpp"

namespace batchite::scheduler {
namespace {

constexpr std::size_t maxRecentTasks = 5;

void reportTask(Account& account, const Task& task, std::string_view event,
                std::string detail = {}) {
  account.report(RecordKind::task, task.job->id, task.spec.id, event, std::move(detail));
}

void tally(TaskCounts& counts, const Task& task, int weight) {
  if (task.life.state == TaskState::completed) {
    (task.execution.failure ? counts.failed : counts.succeeded) += weight;
  } else {
    (task.placed() ? counts.running : counts.active) += weight;
  }
  if (task.wait == Wait::pickup) counts.awaitingPickup += weight;
  if (task.wait == Wait::dependency) counts.blocked += weight;
}

void countTask(const Task& task, int sign) {
  tally(task.job->counts, task, sign);
  tally(task.job->slotCounts, task, sign * task.spec.slots);
}

void setTaskState(Account& account, Task& task, TaskState state, std::string detail = {}) {
  countTask(task, -1);
  task.life.enter(state, account.now());
  countTask(task, 1);
  reportTask(account, task, nameOf(state), std::move(detail));
}

void setWait(Task& task, Wait wait) {
  countTask(task, -1);
  task.wait = wait;
  countTask(task, 1);
}

void charge(Account& account, Task& task, const Statistics& used) {
  task.statistics += used;
  task.job->statistics += used;
  if (task.job->schedule != nullptr) task.job->schedule->statistics += used;
  account.statistics += used;
}

/// Of a placed task's pool.
Activity& activityOf(const Task& task) {
  return *task.disk->node->pool->activity;
}

std::pair<int, int> shapeOf(const Task& task) {
  return {task.spec.slots, task.spec.details->instances};
}

void enqueue(Account& account, Task& task) {
  Job& job = *task.job;
  setWait(task, blockOnNextDependency(task) ? Wait::dependency : Wait::slots);
  task.readySince = account.now();
  if (task.wait == Wait::slots && &task != job.manager) {
    job.ready[shapeOf(task)].emplace(task.serial, &task);
  }
  offerTasks(account, job);
}

void dequeue(Task& task) {
  Job& job = *task.job;
  if (task.wait == Wait::pickup) {
    task.timer.cancel();
  } else if (task.wait == Wait::dependency) {
    job.dependents.erase(task.blockedOn);
  } else if (task.wait == Wait::slots && &task != job.manager) {
    const auto queue = job.ready.find(shapeOf(task));
    queue->second.erase(task.serial);
    if (queue->second.empty()) job.ready.erase(queue);
  }
  setWait(task, Wait::none);
}

void removeTaskFiles(Account& account, const Task& task) {
  if (!task.disk || task.disk->node == nullptr || !task.execution.start) return;
  account.outbox.effects.emplace_back(
      RemoveFiles{{task.disk->name, taskDirectory(*task.job, task.spec.id)}});
}

/// Takes the task out of its queue or off its nodes. The caller then gives it a new state and
/// reviews the nodes that this returns.
std::vector<Node*> withdraw(Account& account, Task& task) {
  dequeue(task);
  if (!task.placed()) return {};
  if (task.run != 0) killRun(account, std::exchange(task.run, 0));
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

void returnToQueue(Account& account, Task& task, std::string reason) {
  const std::vector<Node*> nodes = withdraw(account, task);
  removeTaskFiles(account, task);
  task.execution.start.reset();
  setTaskState(account, task, TaskState::active, std::move(reason));
  enqueue(account, task);
  reviewAround(account, *task.job, nodes);
}

void keepFilesUntilRetentionEnds(Account& account, Task& task) {
  const Time due = after(*task.execution.end, task.spec.constraints.retention);
  account.timeline.scheduleDeadline(task.timer, due, [&account, &task] {
    removeTaskFiles(account, task);
    endRetention(account, task);
    reportTask(account, task, "updated", "retention time over");
  });
}

bool isRetained(const Task& task) {
  return task.life.state == TaskState::completed && task.execution.start && !task.cleanedUp;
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

void complete(Account& account, Task& task, const RunResult& result) {
  const std::vector<Node*> nodes = withdraw(account, task);
  Execution& execution = task.execution;
  execution.end = account.now();
  execution.exitCode = result.exitCode;
  execution.failure = result.failure;
  std::string detail = result.failure ? result.failure->code : "success";
  if (result.exitCode) detail += ", exit code " + std::to_string(*result.exitCode);
  setTaskState(account, task, TaskState::completed, std::move(detail));
  charge(account, task, result.failure ? Statistics{.failed = 1} : Statistics{.succeeded = 1});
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
  applyExitConditions(account, task);
  reviewAround(account, *task.job, nodes);
}

void endAttempt(Account& account, Task& task, const RunResult& result) {
  task.run = 0;
  ++task.exits;
  ++task.disk->node->tasksRun;
  const bool retry = takeRetry(task.execution, task.spec.constraints, result, account.now());
  charge(account, task, {.use = result.use, .retries = retry ? 1 : 0});
  if (retry) {
    returnToQueue(account, task, "retry after exit code " + std::to_string(*result.exitCode));
  } else {
    complete(account, task, result);
  }
}

void checkNewTask(const Job& job, const TaskSpec& spec) {
  requireLive(job);
  if (!job.spec.usesDependencies && !spec.details->dependencies.empty()) {
    throw BatchError(errors::unsupportedProperty,
                     {{"PropertyName", "dependsOn"},
                      {"Reason", "The job was not created with usesTaskDependencies"}});
  }
  if (!job.spec.performsExitActions && namesJobAction(spec.details->exitConditions)) {
    throw invalidSetting("jobAction",
                         "A job action needs a job whose onTaskFailure is "
                         "performExitOptionsJobAction");
  }
  if (job.spec.preparation && equalNoCase(spec.id, job.spec.preparation->id)) {
    throw BatchError(errors::taskIdSameAsJobPreparationTask);
  }
  if (job.spec.release && equalNoCase(spec.id, job.spec.release->id)) {
    throw BatchError(errors::taskIdSameAsJobReleaseTask);
  }
  if (job.tasks.contains(spec.id)) throw BatchError(errors::taskExists);
}

Task& createTask(Account& account, Job& job, TaskSpec spec) {
  Task& task = job.tasks[spec.id];
  task.spec = std::move(spec);
  task.job = &job;
  task.serial = account.nextSerial();
  task.created = task.life.since = account.now();
  task.modified = account.nextStamp();
  // A deleted namesake does not stand in for this task.
  job.satisfiedIds.erase(task.spec.id);
  countTask(task, 1);
  reportTask(account, task, nameOf(task.life.state));
  return task;
}

void awaitPickup(Account& account, Task& task) {
  const Duration pickup = account.delays().taskPickup;
  if (pickup == Duration::zero()) {
    enqueue(account, task);
    return;
  }
  setWait(task, Wait::pickup);
  account.timeline.schedule(task.timer, pickup, [&account, &task] { enqueue(account, task); });
}

}  // namespace

Task& addTask(Account& account, Job& job, TaskSpec spec) {
  checkNewTask(job, spec);
  Task& task = createTask(account, job, std::move(spec));
  awaitPickup(account, task);
  reviewJob(account, job);
  return task;
}

void addManagerTask(Account& account, Job& job) {
  job.manager = &createTask(account, job, job.spec.manager->task);
  awaitPickup(account, *job.manager);
}

void updateTask(Account& account, Task& task, const Constraints& constraints) {
  requireUndeleted(*task.job);
  task.spec.constraints = constraints;
  task.modified = account.nextStamp();
  if (task.run != 0) limitRun(account, task.run, after(task.life.since, constraints.maxWallClock));
  if (isRetained(task)) keepFilesUntilRetentionEnds(account, task);
  reportTask(account, task, "updated");
}

void terminateTask(Account& account, Task& task) {
  if (task.life.state == TaskState::completed) throw BatchError(errors::taskCompleted);
  task.modified = account.nextStamp();
  RunResult result{.failure = endedByUser()};
  if (task.life.state == TaskState::running) result.exitCode = killedExitCode;
  complete(account, task, result);
}

void reactivateTask(Account& account, Task& task) {
  requireLive(*task.job);
  if (task.life.state != TaskState::completed) throw BatchError(errors::taskNotCompleted);
  if (!task.execution.failure) throw BatchError(errors::taskSucceeded);
  removeTaskFiles(account, task);
  endRetention(account, task);
  task.modified = account.nextStamp();
  setTaskState(account, task, TaskState::active, "reactivated");
  task.execution = {};
  task.disk.reset();
  task.subtaskDisks.clear();
  task.cleanedUp = false;
  enqueue(account, task);
  reviewJob(account, *task.job);
}

void deleteTask(Account& account, Task& task) {
  Job& job = *task.job;
  requireUndeleted(job);
  const std::vector<Node*> nodes = withdraw(account, task);
  removeTaskFiles(account, task);
  endRetention(account, task);
  countTask(task, -1);
  reportTask(account, task, "removed");
  if (job.manager == &task) job.manager = nullptr;
  job.tasks.erase(job.tasks.find(task.spec.id));
  reviewAround(account, job, nodes);
}

Location taskFiles(const Task& task) {
  if (!task.execution.start) {
    const std::string cause = task.life.state == TaskState::completed
                                  ? "moved to completed state without running"
                                  : "state is still " + std::string(nameOf(task.life.state));
    throw invalidState("The files of the specified task cannot be accessed as the task " + cause);
  }
  if (task.cleanedUp) throw BatchError(errors::taskFilesCleanedup);
  if (task.disk->node == nullptr) {
    throw BatchError(errors::taskFilesUnavailable,
                     "The node that ran the task has left its pool or lost its files");
  }
  requireOnline(*task.disk->node);
  return {task.disk->name, taskDirectory(*task.job, task.spec.id)};
}

void assignTask(Account& account, Task& task, const std::vector<Node*>& nodes) {
  Job& job = *task.job;
  dequeue(task);
  task.disk = nodes.front()->disk;
  task.subtaskDisks.clear();
  for (Node* node : nodes) {
    if (node != nodes.front()) task.subtaskDisks.push_back(node->disk);
    node->tasks.push_back(&task);
    node->usedSlots += task.spec.slots;
    node->pool->usedSlots += task.spec.slots;
    ++node->tasksPlaced;
    prepareNode(account, job, *node);
  }
  job.placed.emplace(task.serial, &task);
  charge(account, task, {.wait = account.now() - task.life.since});
  Activity& activity = activityOf(task);
  activity.addQueueWait(account.now() - task.readySince);
  activity.firstTaskReady = std::min(activity.firstTaskReady.value_or(never), task.readySince);
  activity.slotsPerNode = nodes.front()->pool->configuration.slotsPerNode;
  if (!launchIfPrepared(account, task)) {
    setTaskState(account, task, TaskState::preparing, nodes.front()->id);
  }
  reviewAround(account, job, nodes);
}

bool launchIfPrepared(Account& account, Task& task) {
  Job& job = *task.job;
  Node& node = *task.disk->node;
  if (waitsForPreparation(task)) return false;
  setTaskState(account, task, TaskState::running, node.id);
  task.execution.start = account.now();
  ++account.tasksStarted;
  if (node.recentTasks.size() == maxRecentTasks) node.recentTasks.erase(node.recentTasks.begin());
  node.recentTasks.push_back({job.id, task.spec.id});
  const RunRequest request{&task == job.manager ? RunKind::manager : RunKind::task,
                           node,
                           &job,
                           task.spec.id,
                           task.spec.commandLine,
                           task.spec.details->settings,
                           task.spec.constraints.maxWallClock,
                           task.exits};
  task.run = startRun(account, request, [&account, &task](const RunResult& result) {
    endAttempt(account, task, result);
  });
  return true;
}

// The list is a copy, because evicting changes the ones that callers pass.
// NOLINTNEXTLINE(performance-unnecessary-value-param)
void evictTasks(Account& account, std::vector<Task*> tasks, Deallocation option) {
  for (Task* task : tasks) {
    // One task's end can have ended its job, and the others with it.
    if (task->life.state == TaskState::preparing) {
      returnToQueue(account, *task, "taken off its node");
    } else if (task->placed() && option == Deallocation::requeue) {
      ++task->requeues;
      ++activityOf(*task).requeues;
      activityOf(*task).requeuedSlotHours += slotHoursOfAttempt(*task, account.now());
      task->lastRequeue = account.now();
      returnToQueue(account, *task, "requeued");
    } else if (task->placed() && option == Deallocation::terminate) {
      complete(account, *task, {.exitCode = killedExitCode, .failure = endedByUser()});
    }
  }
}

void endRetention(Account& account, Task& task) {
  if (!isRetained(task)) return;
  task.timer.cancel();
  task.cleanedUp = true;
  --task.disk->retainedTasks;
  Node* node = task.disk->node;
  if (node != nullptr && node->draining) reviewNode(account, *node);
}

}  // namespace batchite::scheduler
