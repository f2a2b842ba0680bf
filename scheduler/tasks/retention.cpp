#include "scheduler/tasks/retention.hpp"

#include "scheduler/pools/nodes.hpp"
#include "scheduler/runs/runs.hpp"
#include "scheduler/tasks/task_queues.hpp"

namespace batchite::scheduler {
namespace {

void removeFromDisk(Account& account, const Disk& disk, const std::string& directory) {
  if (disk.node != nullptr)
    account.outbox.effects.emplace_back(RemoveFiles{{disk.name, directory}});
}

}  // namespace

bool isRetained(const Task& task) {
  return task.life.state == TaskState::completed && task.execution.start && !task.cleanedUp;
}

void keepFilesUntilRetentionEnds(Account& account, Task& task) {
  const Time due = after(*task.execution.end, task.spec.constraints.retention);
  account.timeline.scheduleDeadline(task.timer, due, [&account, &task] {
    removeTaskFiles(account, task);
    endRetention(account, task);
    reportTask(account, task, "updated", "retention time over");
  });
}

void endRetention(Account& account, Task& task) {
  if (!isRetained(task)) return;
  task.timer.cancel();
  task.cleanedUp = true;
  --task.disk->retainedTasks;
  Node* node = task.disk->node;
  if (node != nullptr && node->draining) reviewNode(account, *node);
}

void removeTaskFiles(Account& account, const Task& task) {
  if (!task.disk || !task.execution.start) return;
  const std::string directory = taskDirectory(*task.job, task.spec.id);
  removeFromDisk(account, *task.disk, directory);
  for (const auto& disk : task.subtaskDisks) removeFromDisk(account, *disk, directory);
}

void keepSpecialFiles(Account& account, const SpecialRun& run, const std::shared_ptr<Disk>& disk) {
  if (run.job == nullptr || !run.execution.end) return;
  Job& job = *run.job;
  const SpecialTask& task =
      *(run.kind == RunKind::release ? job.spec.release : job.spec.preparation);
  const std::pair key(disk->name, task.id);
  account.timeline.scheduleDeadline(
      job.specialRetention[key], after(*run.execution.end, task.constraints.retention),
      [&account, &job, disk, key] {
        removeFromDisk(account, *disk, taskDirectory(job, key.second));
        job.specialRetention.erase(key);
      });
}

}  // namespace batchite::scheduler
