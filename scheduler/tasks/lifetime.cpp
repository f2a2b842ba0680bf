#include "scheduler/tasks/lifetime.hpp"

#include "scheduler/runs/runs.hpp"
#include "scheduler/tasks/attempts.hpp"
#include "scheduler/tasks/multi_instance.hpp"
#include "scheduler/tasks/retention.hpp"
#include "scheduler/tasks/task_queues.hpp"

namespace batchite::scheduler {
namespace {

/// Stops the task, and leaves it in the state that it had.
void expireTask(Account& account, Task& task) {
  if (task.life.state == TaskState::running) {
    killRun(account, task.run);
    stopSubtasks(account, task);
    task.run = startIdleRun(account, task);
  } else if (task.life.state == TaskState::preparing) {
    evictTasks(account, {&task}, Deallocation::requeue);
  } else {
    dequeue(task);
    enqueue(account, task);
  }
  reportTask(account, task, "updated", "lifetime over");
  account.outbox.warnings.push_back("job " + task.job->id +
                                    " has a task that is unfinished after 180 days; as on Azure, "
                                    "it is stopped and keeps its state");
}

}  // namespace

void ageJob(Account& account, Job& job) {
  job.aged = true;
  account.touch(Part::job, "", job.id);
  for (const auto& [id, task] : job.tasks) watchTaskAge(account, task);
}

void endTaskStage(Account& account, Task& task) {
  if (task.wait == Wait::pickup) {
    enqueue(account, task);
  } else if (task.life.state != TaskState::completed) {
    expireTask(account, task);
  } else {
    removeTaskFiles(account, task);
    endRetention(account, task);
    reportTask(account, task, "updated", "retention time over");
  }
}

}  // namespace batchite::scheduler
