#include "scheduler/retention.hpp"

#include "scheduler/nodes.hpp"
#include "scheduler/runs.hpp"
#include "scheduler/task_queues.hpp"

namespace batchite::scheduler {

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
  if (!task.disk || task.disk->node == nullptr || !task.execution.start) return;
  account.outbox.effects.emplace_back(
      RemoveFiles{{task.disk->name, taskDirectory(*task.job, task.spec.id)}});
}

}  // namespace batchite::scheduler
