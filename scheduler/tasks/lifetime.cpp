#include "scheduler/tasks/lifetime.hpp"

#include <utility>

#include "scheduler/jobs/jobs.hpp"
#include "scheduler/runs/runs.hpp"
#include "scheduler/tasks/attempts.hpp"
#include "scheduler/tasks/multi_instance.hpp"
#include "scheduler/tasks/task_queues.hpp"

namespace batchite::scheduler {
namespace {

void expireTask(Account& account, Task& task) {
  if (task.life.state == TaskState::completed) return;
  if (task.life.state == TaskState::running) {
    auto onEnd = std::move(account.runs.at(task.run).onEnd);
    killRun(account, task.run);
    stopSubtasks(account, task);
    task.run = startIdleRun(account, std::move(onEnd));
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

bool hasExpired(const Account& account, const Task& task) {
  return account.now() >= after(task.created, taskLifetime);
}

void watchJobAge(Account& account, Job& job) {
  if (!job.live() || job.counts.active + job.counts.running == 0) {
    job.aging.cancel();
  } else if (!job.aged && !job.aging.isSet()) {
    account.timeline.scheduleDeadline(job.aging, after(job.created, taskLifetime),
                                      [&account, &job] {
                                        job.aged = true;
                                        for (auto& [id, task] : job.tasks)
                                          watchTaskAge(account, task);
                                      });
  }
}

void watchTaskAge(Account& account, Task& task) {
  if (!task.job->aged || task.life.state == TaskState::completed || task.wait == Wait::pickup ||
      task.wait == Wait::expired) {
    return;
  }
  account.timeline.scheduleDeadline(task.timer, after(task.created, taskLifetime),
                                    [&account, &task] { expireTask(account, task); });
}

}  // namespace batchite::scheduler
