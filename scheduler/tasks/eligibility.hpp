#pragma once

#include <algorithm>
#include <cstdint>
#include <utility>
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

/// The first queue of ready tasks that the pool could ever run, starting at `shape` (slots, nodes).
inline auto nextFitting(const Pool& pool, const Job& job, std::pair<int, int> shape) {
  const int mostNodes = takesMultiInstanceTasks(pool) ? maxCommunicatingNodes : 1;
  for (auto next = job.ready.lower_bound(shape); next != job.ready.end();) {
    const auto [slots, nodes] = next->first;
    if (slots > pool.configuration.slotsPerNode) break;
    if (nodes <= mostNodes) return next;
    next = job.ready.lower_bound({slots + 1, 0});
  }
  return job.ready.end();
}

/// The tasks to try: the oldest of each size, so that a small one can overtake one that is too big.
inline std::vector<Task*> candidatesOf(const Pool& pool, const Job& job) {
  if (managerWaits(job)) return {job.manager};
  std::vector<Task*> candidates;
  for (auto next = nextFitting(pool, job, {}); next != job.ready.end();
       next = nextFitting(pool, job, {next->first.first, next->first.second + 1})) {
    candidates.push_back(next->second.begin()->second);
  }
  std::ranges::sort(candidates, {}, &Task::serial);
  return candidates;
}

inline bool refusesSpotNodes(const Task& task) {
  return isManager(task) && !task.job->spec.manager->allowLowPriorityNode;
}

inline Demand demandOf(const Pool& pool, const Task& task) {
  return {slotsNeeded(pool, task), task.spec.details->instances, refusesSpotNodes(task),
          isRestartingManager(task), task.job->barredNodes};
}

/// Whether a task with this demand, of a job with this priority, may push `victim` off its node.
inline bool mayDisplace(const Demand& demand, int priority, const Task& victim) {
  const JobSpec& theirs = victim.job->spec;
  if (isManager(victim)) return false;
  return (theirs.allowPreemption && theirs.priority < priority) ||
         (demand.displacesEquals && theirs.priority <= priority);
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
  if (node.tier == Tier::lowPriority && refusesSpotNodes(task)) return Objection::spotNode;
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
