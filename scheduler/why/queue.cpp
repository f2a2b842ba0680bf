#include "scheduler/why/queue.hpp"

#include <algorithm>
#include <functional>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "scheduler/runs/runs.hpp"
#include "scheduler/tasks/eligibility.hpp"
#include "scheduler/why/phrases.hpp"

namespace batchite::scheduler::why {
namespace {

Explanation missingPool(const Job& job) {
  return {Cause::poolNotFound, Outlook::stuck,
          fmt::format("Job {} names pool {}, which does not exist.", job.id, job.poolId),
          "Create that pool, or move the job to another."};
}

/// Explains a task that cannot run on this pool's kind of node, however many there were.
std::optional<Explanation> misfit(const Pool& pool, const Task& task) {
  const int slots = pool.configuration.slotsPerNode;
  if (!fitsOneNode(pool, task)) {
    return Explanation{Cause::tooManySlots, Outlook::stuck,
                       fmt::format("Task {} needs {} slots, and a node of pool {} has {}.",
                                   task.spec.id, task.spec.slots, pool.id, slots),
                       "Lower its requiredSlots, or use a pool with more taskSlotsPerNode."};
  }
  if (task.spec.details->instances > 1 && !takesMultiInstanceTasks(pool)) {
    return Explanation{Cause::multiInstanceUnsupported, Outlook::stuck,
                       fmt::format("Task {} needs {} nodes at once, and pool {} has {}.",
                                   task.spec.id, task.spec.details->instances, pool.id,
                                   slots > 1 ? counted(slots, "slot") + " on a node"
                                             : "no inter-node communication"),
                       "Use a pool with enableInterNodeCommunication and a taskSlotsPerNode of 1."};
  }
  return std::nullopt;
}

Explanation failedPreparation(const Job& job, const std::vector<const Node*>& nodes) {
  const JobOnNode& entry = job.nodes.at(nodes.front()->id);
  return {Cause::preparationFailed, Outlook::stuck,
          fmt::format("The preparation task of job {} {}, which rules out {} of pool {}.", job.id,
                      howItFailed(entry.preparation.execution), counted(std::ssize(nodes), "node"),
                      job.poolId),
          cureFor(entry.preparation.execution,
                  "Add the job again with a preparation task that works, or reimage those nodes to "
                  "have it run again."),
          Location{entry.disk->name, taskDirectory(job, job.spec.preparation->id)}};
}

/// For a task that too few of the pool's nodes would take, even if all were free.
Explanation lackOfNodes(const Account& account, const Pool& pool, const Task& task) {
  std::map<Objection, std::vector<const Node*>> nodes;
  for (const auto& [id, node] : pool.nodes) nodes[objectionTo(node, task)].push_back(&node);
  if (const auto& failed = nodes[Objection::preparationFailed]; !failed.empty()) {
    return failedPreparation(*task.job, failed);
  }
  if (!nodes[Objection::spotNode].empty() && pool.target.dedicated == 0) {
    return {
        Cause::managerNeedsDedicatedNode, Outlook::stuck,
        fmt::format("The manager of job {} may not run on a Spot node, and pool {} has no other.",
                    task.job->id, pool.id),
        "Give the pool a dedicated node, or set the manager's allowLowPriorityNode."};
  }
  // If no node is at work, report the nodes that are on their way rather than those that cannot
  // come.
  Explanations troubles = explain(account, pool);
  const auto coming = std::ranges::find_if(troubles, [](const Explanation& trouble) {
    return trouble.code == Cause::nodesStarting || trouble.code == Cause::poolResizing;
  });
  const int instances = task.spec.details->instances;
  if (coming != troubles.end() && instances == 1) return std::move(*coming);
  if (troubles.front().outlook != Outlook::fine) return std::move(troubles.front());
  return {
      Cause::tooFewNodes, Outlook::stuck,
      fmt::format("Task {} needs {} at once, and pool {} has {}{}.", task.spec.id,
                  counted(instances, "node"), pool.id, pool.nodes.size(),
                  std::ssize(pool.nodes) < instances ? "" : ", some of them taken by job managers"),
      "Give the pool more nodes, or lower the task's numberOfInstances."};
}

/// Whether job managers alone leave the node too few slots. They usually end after their tasks, so
/// waiting for them is useless.
bool leftToManagers(const Node* node, const Task& task) {
  int room = freeSlots(*node);
  for (const Task* placed : node->tasks) {
    if (isExclusive(*placed)) return true;
    if (!isManager(*placed)) room += placed->spec.slots;
  }
  return room < slotsNeeded(*node->pool, task);
}

/// Explains the first rival, in placement's order, that could take the slots which this task waits
/// for.
std::optional<Explanation> rivalOf(const Pool& pool, const Task& task) {
  const Job& job = *task.job;
  std::optional<Explanation> outranked;
  for (const Job* other : job.backlog->demands.heads()) {
    if (QueueOrder()(&job, other)) break;
    for (const Task* rival : candidatesOf(pool, *other)) {
      if (other == &job && rival->serial >= task.serial) break;
      if (const int instances = rival->spec.details->instances; instances > 1) {
        if (!canGatherNodes(pool, *rival)) continue;
        return Explanation{
            Cause::nodesHeld, Outlook::waiting,
            fmt::format(
                "Nodes of pool {} that come free are kept for task {}/{}, which needs {} at once.",
                pool.id, other->id, rival->spec.id, instances),
            "Wait for it to start, or give the pool more nodes."};
      }
      const bool takesTurns =
          !pool.configuration.oldestJobFirst && other->spec.priority == job.spec.priority;
      if (other == &job || takesTurns || outranked) continue;
      outranked = {
          Cause::outranked, Outlook::waiting,
          fmt::format("Job {} gets the slots of pool {} first: {}.", other->id, pool.id,
                      other->spec.priority > job.spec.priority
                          ? fmt::format("its priority is {}, against {}", other->spec.priority,
                                        job.spec.priority)
                          : "it has the same priority, and is older"),
          fmt::format("Wait, raise the priority of job {} above {}, or give the pool more nodes.",
                      job.id, other->spec.priority)};
    }
    if (outranked && !takesMultiInstanceTasks(pool)) break;
  }
  return outranked;
}

/// The first that suits the task and passes the test. Null if there is none.
const Node* firstSuitable(const Pool& pool, const Task& task, const auto& passes) {
  for (const auto& [id, node] : pool.nodes) {
    if (suits(node, task) && passes(&node, task)) return &node;
  }
  return nullptr;
}

Explanation lackOfSlots(const Pool& pool, const Task& task, const Node& suitable) {
  if (firstSuitable(pool, task, std::not_fn(leftToManagers)) == nullptr) {
    const Task& manager = **std::ranges::find_if(
        suitable.tasks, [](const Task* placed) { return isManager(*placed); });
    return {Cause::managerHoldsSlots, Outlook::stuck,
            fmt::format("Job managers leave no room in pool {}: that of job {} {}.", pool.id,
                        manager.job->id,
                        isExclusive(manager) ? "has a node to itself"
                                             : "takes " + counted(manager.spec.slots, "slot")),
            "Give the pool another node, or more slots and a manager whose runExclusive is false."};
  }
  if (auto rival = rivalOf(pool, task)) return std::move(*rival);
  const int instances = task.spec.details->instances;
  return {Cause::slotsBusy, Outlook::waiting,
          fmt::format("Pool {} has {} in use on {}, and no room for a task that needs {}.", pool.id,
                      counted(pool.usedSlots, "slot"), counted(std::ssize(pool.nodes), "node"),
                      instances > 1 ? counted(instances, "node")
                                    : counted(slotsNeeded(pool, task), "slot")),
          "Wait for running tasks to end, or give the pool more nodes."};
}

}  // namespace

Explanation explainQueued(const Account& account, const Task& task) {
  const Job& job = *task.job;
  const auto found = account.pools.find(job.poolId);
  if (found == account.pools.end()) return missingPool(job);
  const Pool& pool = found->second;
  if (auto reason = misfit(pool, task)) return std::move(*reason);
  if (task.wait == Wait::pickup) {
    return {Cause::awaitingPickup, Outlook::waiting,
            "The service has not noticed the new task yet.",
            fmt::format("Wait: it does {}.", dueIn(account, task.timer.due()))};
  }
  if (atParallelLimit(job)) {
    return {Cause::parallelLimit, job.counts.running > 0 ? Outlook::waiting : Outlook::stuck,
            fmt::format("Job {} runs {}, and its maxParallelTasks is {}.", job.id,
                        counted(job.counts.running, "task"), job.spec.maxParallelTasks),
            "Wait for one to end, or raise maxParallelTasks."};
  }
  if (managerWaits(job) && !isManager(task)) {
    Explanation first = explainQueued(account, *job.manager);
    first.code = Cause::managerFirst;
    first.cause = fmt::format("The manager of job {} has to start first. {}", job.id, first.cause);
    return first;
  }

  const Node* suitable = firstSuitable(pool, task, [](const Node*, const Task&) { return true; });
  if (suitable == nullptr || (task.spec.details->instances > 1 && !canGatherNodes(pool, task))) {
    return lackOfNodes(account, pool, task);
  }
  if (account.poolsToPlace.contains(pool.serial)) {
    return {Cause::awaitingPickup, Outlook::waiting,
            fmt::format("Tasks are being placed on pool {} at this moment.", pool.id),
            "Ask again."};
  }
  return lackOfSlots(pool, task, *suitable);
}

}  // namespace batchite::scheduler::why
