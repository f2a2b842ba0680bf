#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// Whether a task may start, and where. Placement decides by these and `why/` explains by them, so
// the two cannot disagree.

inline bool isManager(const Task& task) {
  return &task == task.job->manager;
}

/// A job manager that has to start again may push aside tasks of its own priority too.
inline bool isRestartingManager(const Task& task) {
  return isManager(task) && (task.requeues > 0 || task.execution.retries > 0);
}

inline bool isExclusive(const Task& task) {
  return isManager(task) && task.job->spec.manager->runExclusive;
}

inline bool managerWaits(const Job& job) {
  return job.manager != nullptr && job.manager->wait == Wait::slots;
}

inline bool atParallelLimit(const Job& job) {
  return job.spec.maxParallelTasks >= 0 && job.counts.running >= job.spec.maxParallelTasks;
}

inline bool canStartTask(const Job& job) {
  return job.life.state == JobState::active && (managerWaits(job) || !job.ready.empty()) &&
         !atParallelLimit(job);
}

/// The tasks to try: the oldest of each size, so that a small one can overtake one that is too big.
inline std::vector<Task*> candidatesOf(const Job& job) {
  if (managerWaits(job)) return {job.manager};
  std::vector<Task*> candidates;
  candidates.reserve(job.ready.size());
  for (const auto& [shape, queue] : job.ready) candidates.push_back(queue.begin()->second);
  std::ranges::sort(candidates, {}, &Task::serial);
  return candidates;
}

inline bool takesTasks(const Node& node) {
  return (node.state == NodeState::idle || node.state == NodeState::running) &&
         node.schedulingEnabled;
}

inline int freeSlots(const Node& node) {
  if (!node.tasks.empty() && isExclusive(*node.tasks.front())) return 0;
  return node.pool->configuration.slotsPerNode - node.usedSlots;
}

inline int slotsNeeded(const Pool& pool, const Task& task) {
  return std::max(task.spec.slots, isExclusive(task) ? pool.configuration.slotsPerNode : 1);
}

inline bool fitsOneNode(const Pool& pool, const Task& task) {
  return slotsNeeded(pool, task) <= pool.configuration.slotsPerNode;
}

inline bool takesMultiInstanceTasks(const Pool& pool) {
  return pool.configuration.interNodeCommunication && pool.configuration.slotsPerNode == 1;
}

/// Whether the node takes no more of this job's tasks, until it is reimaged.
inline bool preparationFailed(const Job& job, const Node& node) {
  if (!job.spec.preparation || !job.spec.preparation->waitForSuccess) return false;
  const auto found = job.nodes.find(node.id);
  if (found == job.nodes.end()) return false;
  const JobOnNode& entry = found->second;
  return entry.disk == node.disk && entry.preparation.failed() && !entry.prepareAgain;
}

enum class Objection : std::uint8_t { none, nodeNotReady, spotNode, preparationFailed };

/// Why the task may not run there, even if there is room.
inline Objection objectionTo(const Node& node, const Task& task) {
  if (!takesTasks(node)) return Objection::nodeNotReady;
  if (isManager(task) && node.tier == Tier::lowPriority &&
      !task.job->spec.manager->allowLowPriorityNode) {
    return Objection::spotNode;
  }
  return preparationFailed(*task.job, node) ? Objection::preparationFailed : Objection::none;
}

inline bool suits(const Node& node, const Task& task) {
  return objectionTo(node, task) == Objection::none;
}

/// Whether the pool has enough nodes for a multi-instance task that are free or only busy. Those
/// that come free are then kept for it.
inline bool canGatherNodes(const Pool& pool, const Task& task) {
  // A node with a job manager does not count. The manager waits for its tasks, and those would be
  // held back.
  const auto suitable = std::ranges::count_if(pool.nodes, [&](const auto& entry) {
    const Node& node = entry.second;
    return suits(node, task) && (node.tasks.empty() || !isManager(*node.tasks.front()));
  });
  return suitable >= task.spec.details->instances;
}

}  // namespace batchite::scheduler
