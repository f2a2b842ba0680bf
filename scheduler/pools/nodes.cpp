#include "scheduler/pools/nodes.hpp"

#include <string>
#include <utility>

#include <fmt/format.h>

#include "scheduler/errors.hpp"
#include "scheduler/jobs/preparation.hpp"
#include "scheduler/pools/node_states.hpp"
#include "scheduler/runs/runs.hpp"
#include "scheduler/runs/special_tasks.hpp"
#include "scheduler/tasks/attempts.hpp"

namespace batchite::scheduler {
namespace {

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

void requireIdleOrRunning(const Node& node) {
  if (node.state != NodeState::idle && node.state != NodeState::running) refuseFor(node);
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
  beginNodeTransition(account, node, &Delays::nodeStart);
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
  requireIdleOrRunning(node);
  if (!node.users.insert(name).second) throw BatchError(errors::nodeUserExists);
  reportNode(account, node, "updated");
}

void updateNodeUser(Account& account, Node& node, const std::string& name) {
  requireIdleOrRunning(node);
  if (!node.users.contains(name)) throw BatchError(errors::nodeUserNotFound);
  reportNode(account, node, "updated");
}

void deleteNodeUser(Account& account, Node& node, const std::string& name) {
  updateNodeUser(account, node, name);
  node.users.erase(name);
}

void requireOnline(const Node& node) {
  // An agent that can report an error can serve the files that explain it.
  const bool reportsError = node.state == NodeState::unusable && node.error;
  if (!node.online && !reportsError) throw BatchError(errors::nodeNotReady);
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
  indexNode(node);
  setStartTask(account, node, pool.configuration.startTask);
  fitDisk(account, node);
  countNode(account, node, 1);
  reportNode(account, node, nameOf(node.state));
  beginNodeTransition(account, node, &Delays::nodeCreation);
}

void retireNode(Account& account, Node& node, Deallocation option) {
  if (node.state == NodeState::leavingPool && !node.draining) return;
  takeDown(account, node, NodeState::leavingPool, option);
}

void breakNode(Account& account, Node& node, NodeState state, Duration restoreAfter) {
  takeDown(account, node, state, Deallocation::requeue);
  account.timeline.schedule(node.timer, restoreAfter);
}

void reprieveNode(Account& account, Node& node) {
  if (node.state != NodeState::leavingPool || !node.draining) return;
  node.draining.reset();
  reviewNode(account, node);
}

void recoverNode(Account& account, Node& node) {
  if (node.setupRun != 0) {
    killRun(account, std::exchange(node.setupRun, 0));
    account.timeline.schedule(node.timer, Duration::zero());
    account.touch(Part::node, node.pool->id, node.id);
    return;
  }
  if (!node.draining) {
    takeDown(account, node, NodeState::rebooting, Deallocation::requeue);
    return;
  }
  // The node is already going down. It may stay up only to serve the files that it holds.
  evictTasks(account, node.tasks, Deallocation::requeue);
  if (!node.online) return;
  if (node.startRun) killSpecialTask(account, *node.startRun);
  interruptPreparations(account, node);
  reviewNode(account, node);
}

}  // namespace batchite::scheduler
