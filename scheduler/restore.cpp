#include "scheduler/restore.hpp"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <vector>

#include "scheduler/jobs/jobs.hpp"
#include "scheduler/jobs/preparation.hpp"
#include "scheduler/pools/node_states.hpp"
#include "scheduler/pools/nodes.hpp"
#include "scheduler/pools/resize.hpp"
#include "scheduler/runs/special_tasks.hpp"
#include "scheduler/tasks/offers.hpp"
#include "scheduler/tasks/retention.hpp"
#include "scheduler/tasks/task_queues.hpp"

namespace batchite::scheduler {
namespace {

/// A run that nothing will end, and that `resumeAt` kills.
void relinkRun(Account& account, RunId id, const Disk& disk) {
  if (id == 0) return;
  Run& run = account.runs[id];
  run.id = id;
  run.exitCodeIfKilled = killedExitCode(disk.os);
}

void relinkSpecialRun(Account& account, SpecialRun& state, RunKind kind,
                      const std::shared_ptr<Disk>& disk, Job* job) {
  state.kind = kind;
  state.disk = disk;
  state.job = job;
  if (state.running()) relinkRun(account, state.run, *disk);
  if (!state.retention.isSet()) keepSpecialFiles(account, state);
}

void relinkPool(Account& account, Pool& pool) {
  pool.activity = &account.activity[pool.id];
  const VmSize& size = pool.configuration.size;
  for (auto& [id, node] : pool.nodes) {
    node.disk->node = &node;
    indexNode(node);
    ++pool.counts[node.tier][node.state];
    ++pool.counts[node.tier].total;
    account.coresInUse[node.tier] += size.cores;
    if (node.tier == Tier::dedicated) account.familyCoresInUse[size.family] += size.cores;
    if (node.startRun)
      relinkSpecialRun(account, *node.startRun, RunKind::start, node.disk, nullptr);
    relinkRun(account, node.setupRun, *node.disk);
  }
  for (std::size_t ordinal = 0; ordinal < pool.nodesByOrdinal.size(); ++ordinal) {
    if (pool.nodesByOrdinal[ordinal] == nullptr)
      pool.freedOrdinals.insert(static_cast<int>(ordinal));
  }
  // Placement also records the pool's activity, which may have been pending when it was saved.
  account.poolsToPlace.try_emplace(pool.serial, &pool);
  // Older data has neither.
  if (pool.ownResizeTimeout == Duration::zero()) pool.ownResizeTimeout = pool.resizeTimeout;
  planSpotSearch(account, pool);
}

void relinkTask(Account& account, Task& task) {
  Job& job = *task.job;
  countTask(task, 1);
  if (task.disk) job.disks.try_emplace(task.disk->name, task.disk);
  for (const auto& disk : task.extras->subtaskDisks) job.disks.try_emplace(disk->name, disk);
  if (task.placed()) {
    job.placed.emplace(task.serial, &task);
    relinkRun(account, task.run, *task.disk);
    for (const Subtask& subtask : task.extras->subtasks) {
      if (subtask.running) relinkRun(account, subtask.run, *task.disk);
    }
    for (Node* node : task.nodes()) {
      node->tasks.push_back(&task);
      node->usedSlots += task.spec.slots;
      node->pool->usedSlots += task.spec.slots;
    }
  } else if (isRetained(task)) {
    ++task.disk->retainedTasks;
    if (!task.timer.isSet()) keepFilesUntilRetentionEnds(account, task);
  } else if (task.wait != Wait::none && task.wait != Wait::pickup) {
    const Time readySince = task.readySince;
    enqueue(account, task);
    task.readySince = readySince;
  }
}

/// A removal that was cut short has taken the tasks that told where the job has files.
void suspectEveryDisk(Account& account, Job& job) {
  const auto pool = account.pools.find(job.poolId);
  if (pool == account.pools.end()) return;
  for (const auto& [id, node] : pool->second.nodes) {
    job.disks.try_emplace(node.disk->name, node.disk);
  }
}

void relinkJob(Account& account, Job& job) {
  if (job.schedule != nullptr) job.schedule->jobs.emplace(job.id, &job);
  if (!job.ended && job.schedule != nullptr) job.schedule->currentJob = &job;
  if (!job.ended && job.schedule == nullptr) ++account.activeJobsAndSchedules;
  for (auto& [nodeId, entry] : job.nodes) {
    Node* node = entry.disk->node;
    job.disks.try_emplace(entry.disk->name, entry.disk);
    if (node != nullptr) {
      node->preparedJobs.emplace(job.serial, &job);
      node->unsettledJobs.emplace(job.serial, &job);
    }
    if (entry.releasePending) ++job.pendingReleases;
    relinkSpecialRun(account, entry.preparation, RunKind::preparation, entry.disk, &job);
    if (entry.release)
      relinkSpecialRun(account, *entry.release, RunKind::release, entry.disk, &job);
  }
  for (const auto& [id, task] : job.tasks) relinkTask(account, task);
  if (job.life.state == JobState::deleting && job.ended) suspectEveryDisk(account, job);
  if (!job.live()) return;
  for (const auto& [nodeId, entry] : job.nodes) {
    if (entry.disk->node != nullptr) reviewBar(account, job, *entry.disk->node);
  }
  enlistJob(account, job);
  if (!job.wallClock.isSet()) limitWallClock(account, job);
  reviewJob(account, job);
}

bool ranProcesses(const Node& node) {
  if (!node.tasks.empty() || !node.backgroundRuns.empty() || node.setupRun != 0) return true;
  if (node.startRun && node.startRun->running()) return true;
  return std::ranges::any_of(node.preparedJobs, [&](const auto& prepared) {
    const JobOnNode& entry = prepared.second->nodes.at(node.id);
    return entry.preparation.running() || (entry.release && entry.release->running());
  });
}

/// What commands that had ended left running is gone too, and so is not to be killed.
void forgetLeftovers(Node& node) {
  node.backgroundRuns.clear();
  for (Task* task : node.tasks) {
    if (task->extras->subtasks.empty()) continue;
    for (Subtask& subtask : task->extras.edit().subtasks) {
      if (!subtask.running) subtask.run = 0;
    }
  }
}

}  // namespace

void relink(Account& account) {
  for (auto& [id, pool] : account.pools) relinkPool(account, pool);
  for (auto& [id, job] : account.jobs) relinkJob(account, job);
  for (auto& [id, schedule] : account.schedules) {
    if (!schedule.ended) ++account.activeJobsAndSchedules;
  }
  for (auto& [poolId, pool] : account.pools) {
    for (auto& [id, node] : pool.nodes) offerSlots(account, node);
  }
}

void resumeAt(Account& account, Time time) {
  account.timeline.moveTo(time);
  // Listed first, because a task on several nodes leaves them all when one of them reboots.
  std::vector<Node*> interrupted;
  for (auto& [poolId, pool] : account.pools) {
    for (auto& [id, node] : pool.nodes) {
      if (ranProcesses(node)) interrupted.push_back(&node);
      forgetLeftovers(node);
      // The order in which they were placed is not stored.
      std::ranges::sort(node.tasks, {}, &Task::serial);
    }
  }
  for (Node* node : interrupted) recoverNode(account, *node);
}

}  // namespace batchite::scheduler
