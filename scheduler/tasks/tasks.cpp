#include "scheduler/tasks/tasks.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include "scheduler/errors.hpp"
#include "scheduler/jobs/job_states.hpp"
#include "scheduler/pools/nodes.hpp"
#include "scheduler/runs/run_results.hpp"
#include "scheduler/runs/runs.hpp"
#include "scheduler/tasks/attempts.hpp"
#include "scheduler/tasks/exit_conditions.hpp"
#include "scheduler/tasks/retention.hpp"
#include "scheduler/tasks/task_queues.hpp"

namespace batchite::scheduler {
namespace {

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

Task& createTask(Account& account, Job& job, TaskSpec spec, NodeKind queuedUnder) {
  Task& task = job.tasks.add(std::move(spec));
  task.job = &job;
  task.queuedUnder = queuedUnder;
  task.serial = account.nextSerial();
  task.created = task.life.since = account.now();
  task.modified = account.nextStamp();
  countTask(task, 1);
  reportTask(account, task, nameOf(task.life.state));
  return task;
}

}  // namespace

Task& addTask(Account& account, Job& job, TaskSpec spec) {
  checkNewTask(job, spec);
  Task& task = createTask(account, job, std::move(spec), account.settings.nodeKind());
  awaitPickup(account, task);
  reviewJob(account, job);
  return task;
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
  requireUndeleted(*task.job);
  if (task.life.state == TaskState::completed) throw BatchError(errors::taskCompleted);
  task.modified = account.nextStamp();
  completeTask(account, task, {.failure = endedByUser()});
}

void reactivateTask(Account& account, Task& task) {
  requireLive(*task.job);
  if (task.life.state != TaskState::completed) throw BatchError(errors::taskNotCompleted);
  if (!task.execution.failure) throw BatchError(errors::taskSucceeded);
  removeTaskFiles(account, task);
  endRetention(account, task);
  task.modified = account.nextStamp();
  setTaskState(account, task, TaskState::active, "reactivated");
  task.queuedUnder = std::max(task.queuedUnder, account.settings.nodeKind());
  task.execution = {};
  task.disk.reset();
  task.extras.edit().subtaskDisks.clear();
  ++task.extras.edit().reactivations;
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
  job.tasks.erase(task);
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

void addManagerTask(Account& account, Job& job) {
  job.manager = &createTask(account, job, job.spec.manager->task, job.queuedUnder.nodes);
  awaitPickup(account, *job.manager);
}

}  // namespace batchite::scheduler
