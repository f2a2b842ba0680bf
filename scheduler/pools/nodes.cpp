#include "scheduler/pools/nodes.hpp"

#include <utility>

#include <fmt/format.h>

#include "scheduler/errors.hpp"
#include "scheduler/jobs/preparation.hpp"
#include "scheduler/pools/metrics.hpp"
#include "scheduler/pools/resize.hpp"
#include "scheduler/runs/runs.hpp"
#include "scheduler/runs/special_tasks.hpp"
#include "scheduler/runs/staging.hpp"
#include "scheduler/tasks/attempts.hpp"
#include "scheduler/tasks/placement.hpp"

namespace batchite::scheduler {
namespace {

void reportNode(Account& account, const Node& node, std::string_view event,
                std::string detail = {}) {
  account.report(RecordKind::node, node.pool->id, node.id, event, std::move(detail));
}

/// Nodes that have no machine behind them are not charged for.
void recordUsage(Account& account, Pool& pool) {
  ByTier<int> nodes;
  for (const Tier tier : tiers) {
    const NodeCounts& counts = pool.counts[tier];
    nodes[tier] = counts.total - counts[NodeState::preempted] - counts[NodeState::deallocated];
  }
  account.usage[pool.id].record(account.now(), nodes, pool.configuration.size);
  account.touch(Part::usage, "", pool.id);
  noteActivity(account, pool);
}

void setNodeState(Account& account, Node& node, NodeState state) {
  if (node.state == state) return;
  NodeCounts& counts = node.pool->counts[node.tier];
  --counts[node.state];
  ++counts[state];
  // Azure shows the time of the request to deallocate until the node has started again.
  if (state != NodeState::deallocated &&
      (state != NodeState::starting || node.state != NodeState::deallocated)) {
    node.stateSince = account.now();
  }
  node.state = state;
  if (state != NodeState::idle && state != NodeState::running) recordUsage(account, *node.pool);
  reportNode(account, node, nameOf(state));
}

/// Counts the node in or out of its pool and the quotas.
void countNode(Account& account, const Node& node, int sign) {
  Pool& pool = *node.pool;
  const VmSize& size = pool.configuration.size;
  pool.counts[node.tier][node.state] += sign;
  pool.counts[node.tier].total += sign;
  account.coresInUse[node.tier] += sign * size.cores;
  if (node.tier == Tier::dedicated) account.familyCoresInUse[size.family] += sign * size.cores;
  recordUsage(account, pool);
}

void fitDisk(Account& account, Node& node) {
  node.disk =
      std::make_shared<Disk>(Disk{fmt::format("{}-{}", node.pool->id, account.nextSerial()),
                                  node.pool->id, node.id, node.pool->configuration.os, &node});
}

void discardDisk(Account& account, Node& node) {
  node.disk->node = nullptr;
  account.outbox.effects.emplace_back(RemoveFiles{{node.disk->name, ""}});
  forgetPreparations(account, node);
}

NodeState workingState(const Node& node) {
  if (node.startRun && node.startTask->waitForSuccess) {
    if (node.startRun->running()) return NodeState::waitingForStartTask;
    if (node.startRun->failed()) return NodeState::startTaskFailed;
  }
  if (!node.tasks.empty()) return NodeState::running;
  return node.schedulingEnabled ? NodeState::idle : NodeState::offline;
}

void comeOnline(Account& account, Node& node) {
  if (std::exchange(node.reallocated, false)) node.schedulingEnabled = true;
  node.online = true;
  node.lastBoot = account.now();
  if (!node.firstBoot) node.firstBoot = node.lastBoot;
  node.startTask = node.pool->configuration.startTask;
  node.startRun.reset();
  if (node.startTask) {
    runSpecialTask(account, RunKind::start, node, nullptr, node.startTask, node.startRun.emplace(),
                   [&account, &node] { reviewNode(account, node); });
  }
  reviewNode(account, node);
  resumeReleases(account, node);
}

void failBoot(Account& account, Node& node, std::shared_ptr<const Problem> error) {
  node.error = std::move(error);
  breakNode(account, node, NodeState::unusable, forever);
}

void boot(Account& account, Node& node) {
  const PoolConfiguration& pool = node.pool->configuration;
  account.touch(Part::node, node.pool->id, node.id);
  node.error.reset();
  node.packages = findPackages(account, pool.packages);
  if (account.settings.simulateTasks || (pool.packages.empty() && pool.mounts.empty())) {
    comeOnline(account, node);
  } else if (auto problem = missingPackage(account, pool.packages)) {
    failBoot(account, node, std::make_shared<const Problem>(std::move(*problem)));
  } else {
    node.setupRun = startNodeSetup(account, node, [&account, &node](const RunResult& result) {
      node.setupRun = 0;
      if (result.failure) {
        failBoot(account, node, result.failure);
      } else {
        comeOnline(account, node);
      }
    });
  }
}

void removeNode(Account& account, Node& node) {
  Pool& pool = *node.pool;
  discardDisk(account, node);
  countNode(account, node, -1);
  reportNode(account, node, "removed");
  pool.freedOrdinals.insert(node.ordinal);
  pool.nodes.erase(pool.nodes.find(node.id));
  reviewResize(account, pool);
}

void leaveStateAfter(Account& account, Node& node, Duration wait);

/// What follows once a node that is not online has spent its time in its state.
void leaveState(Account& account, Node& node) {
  switch (node.state) {
    case NodeState::preempted:
      setNodeState(account, node, NodeState::creating);
      leaveStateAfter(account, node, account.delays().nodeCreation);
      break;
    case NodeState::creating:
    case NodeState::unusable:
    case NodeState::unknown:
      setNodeState(account, node, NodeState::starting);
      leaveStateAfter(account, node, account.delays().nodeStart);
      break;
    case NodeState::deallocating: setNodeState(account, node, NodeState::deallocated); break;
    case NodeState::leavingPool: removeNode(account, node); break;
    default: boot(account, node);
  }
}

void leaveStateAfter(Account& account, Node& node, Duration wait) {
  account.timeline.schedule(node.timer, wait, [&account, &node] { leaveState(account, node); });
}

/// Stops all that still runs on a node with no tasks, and begins what its state names.
void halt(Account& account, Node& node) {
  if (std::exchange(node.online, false)) reportNode(account, node, "updated", "halted");
  node.draining.reset();
  node.reallocated = false;
  node.timer.cancel();
  if (node.setupRun != 0) killRun(account, std::exchange(node.setupRun, 0));
  if (node.startRun) killSpecialTask(account, *node.startRun);
  interruptPreparations(account, node);
  for (const RunId run : std::exchange(node.backgroundRuns, {})) {
    account.outbox.effects.emplace_back(KillProcess{run});
  }

  if (node.state == NodeState::reimaging || node.state == NodeState::preempted) {
    discardDisk(account, node);
    fitDisk(account, node);
    node.users.clear();
  }

  const Delays& delays = account.delays();
  if (node.state == NodeState::rebooting) {
    leaveStateAfter(account, node, delays.reboot);
  } else if (node.state == NodeState::reimaging) {
    leaveStateAfter(account, node, delays.reimage);
  } else if (node.state == NodeState::deallocating) {
    leaveStateAfter(account, node, delays.deallocate);
  } else if (node.state == NodeState::leavingPool) {
    leaveStateAfter(account, node, delays.nodeRemoval);
  }
}

void takeDown(Account& account, Node& node, NodeState state, Deallocation option) {
  if (node.state == state) reportNode(account, node, "updated");
  setNodeState(account, node, state);
  node.draining = option;
  evictTasks(account, node.tasks, option);
  reviewNode(account, node);
}

[[noreturn]] void refuseFor(const Node& node) {
  switch (node.state) {
    case NodeState::creating: throw BatchError(errors::nodeBeingCreated);
    case NodeState::starting:
    case NodeState::waitingForStartTask: throw BatchError(errors::nodeBeingStarted);
    case NodeState::rebooting: throw BatchError(errors::nodeBeingRebooted);
    case NodeState::reimaging: throw BatchError(errors::nodeBeingReimaged);
    case NodeState::unusable: throw BatchError(errors::nodeStateUnusable);
    default: throw invalidState(fmt::format("The node is in state {}", nameOf(node.state)));
  }
}

void requireStarted(const Node& node) {
  if (node.state != NodeState::idle && node.state != NodeState::running &&
      node.state != NodeState::offline && node.state != NodeState::startTaskFailed) {
    refuseFor(node);
  }
}

void setScheduling(Account& account, Node& node, bool enabled) {
  if (node.schedulingEnabled == enabled) {
    throw BatchError(errors::nodeAlreadyInTargetSchedulingState);
  }
  requireStarted(node);
  node.schedulingEnabled = enabled;
  reportNode(account, node, "updated");
}

}  // namespace

void rebootNode(Account& account, Node& node, Deallocation option) {
  // Azure has been recorded rebooting a node that was still being created.
  if (node.state != NodeState::unusable && node.state != NodeState::creating) requireStarted(node);
  takeDown(account, node, NodeState::rebooting, option);
}

void reimageNode(Account& account, Node& node, Deallocation option) {
  if (node.state != NodeState::unusable) requireStarted(node);
  takeDown(account, node, NodeState::reimaging, option);
}

void deallocateNode(Account& account, Node& node, Deallocation option) {
  requireStarted(node);
  node.schedulingEnabled = false;
  takeDown(account, node, NodeState::deallocating, option);
}

void startNode(Account& account, Node& node) {
  if (node.state != NodeState::deallocated) refuseFor(node);
  setNodeState(account, node, NodeState::starting);
  node.reallocated = true;
  leaveStateAfter(account, node, account.delays().nodeStart);
}

void disableScheduling(Account& account, Node& node, Deallocation option) {
  setScheduling(account, node, false);
  evictTasks(account, node.tasks, option);
  reviewNode(account, node);
}

void enableScheduling(Account& account, Node& node) {
  setScheduling(account, node, true);
  reviewNode(account, node);
}

void addNodeUser(Account& account, Node& node, const std::string& name) {
  requireStarted(node);
  if (!node.users.insert(name).second) throw BatchError(errors::nodeUserExists);
  reportNode(account, node, "updated");
}

void updateNodeUser(Account& account, Node& node, const std::string& name) {
  requireStarted(node);
  if (!node.users.contains(name)) throw BatchError(errors::nodeUserNotFound);
  reportNode(account, node, "updated");
}

void deleteNodeUser(Account& account, Node& node, const std::string& name) {
  updateNodeUser(account, node, name);
  node.users.erase(name);
}

void requireOnline(const Node& node) {
  if (!node.online) throw BatchError(errors::nodeNotReady);
}

void allocateNode(Account& account, Pool& pool, Tier tier) {
  std::string id = "tvmps_";
  for (int part = 0; part < 4; ++part) id += fmt::format("{:016x}", account.nextRandom());
  id += tier == Tier::dedicated ? "_d" : "_p";
  const int ordinal = pool.freedOrdinals.empty()
                          ? static_cast<int>(pool.nodes.size())
                          : pool.freedOrdinals.extract(pool.freedOrdinals.begin()).value();

  Node& node = pool.nodes[id];
  node.id = std::move(id);
  node.pool = &pool;
  node.tier = tier;
  node.ordinal = ordinal;
  node.allocated = node.stateSince = account.now();
  node.startTask = pool.configuration.startTask;
  fitDisk(account, node);
  countNode(account, node, 1);
  reportNode(account, node, nameOf(node.state));
  leaveStateAfter(account, node, account.delays().nodeCreation);
}

void retireNode(Account& account, Node& node, Deallocation option) {
  if (node.state == NodeState::leavingPool && !node.draining) return;
  takeDown(account, node, NodeState::leavingPool, option);
}

void breakNode(Account& account, Node& node, NodeState state, Duration restoreAfter) {
  takeDown(account, node, state, Deallocation::requeue);
  leaveStateAfter(account, node, restoreAfter);
}

void reprieveNode(Account& account, Node& node) {
  if (node.state != NodeState::leavingPool || !node.draining) return;
  node.draining.reset();
  reviewNode(account, node);
}

void reviewNode(Account& account, Node& node) {
  account.touch(Part::node, node.pool->id, node.id);
  account.touch(Part::activity, "", node.pool->id);
  if (node.draining) {
    const bool keepsData =
        node.online && node.draining == Deallocation::retainedData && node.disk->retainedTasks > 0;
    if (node.tasks.empty() && !keepsData) halt(account, node);
  } else if (node.online) {
    setNodeState(account, node, workingState(node));
  }
  offerSlots(account, node);
}

void rearmNode(Account& account, Node& node) {
  account.timeline.rearm(node.timer, [&account, &node] { leaveState(account, node); });
}

void recoverNode(Account& account, Node& node) {
  if (node.setupRun != 0) {
    killRun(account, std::exchange(node.setupRun, 0));
    leaveStateAfter(account, node, Duration::zero());
    account.touch(Part::node, node.pool->id, node.id);
    return;
  }
  if (!node.draining) {
    takeDown(account, node, NodeState::rebooting, Deallocation::requeue);
    return;
  }
  // It is on its way down already, and may stay up only for the files that it holds.
  evictTasks(account, node.tasks, Deallocation::requeue);
  if (!node.online) return;
  if (node.startRun) killSpecialTask(account, *node.startRun);
  interruptPreparations(account, node);
  reviewNode(account, node);
}

}  // namespace batchite::scheduler
