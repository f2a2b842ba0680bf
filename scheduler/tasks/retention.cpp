#include "scheduler/tasks/retention.hpp"

#include <cassert>
#include <string>

#include "scheduler/pools/node_states.hpp"
#include "scheduler/runs/run_request.hpp"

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
  account.timeline.scheduleDeadline(task.timer, due);
}

void endRetention(Account& account, Task& task) {
  if (!isRetained(task)) return;
  task.timer.cancel();
  task.cleanedUp = true;
  assert(task.disk->retainedTasks > 0);
  --task.disk->retainedTasks;
  Node* node = task.disk->node;
  if (node != nullptr && node->draining) reviewNode(account, *node);
}

void removeTaskFiles(Account& account, const Task& task) {
  if (!task.disk || !task.execution.start) return;
  const std::string directory = taskDirectory(*task.job, task.spec.id);
  removeFromDisk(account, *task.disk, directory);
  for (const auto& disk : task.extras->subtaskDisks) removeFromDisk(account, *disk, directory);
}

}  // namespace batchite::scheduler
