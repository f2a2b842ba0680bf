#include "scheduler/pools/node_states.hpp"

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "scheduler/faults/strikes.hpp"
#include "scheduler/jobs/preparation.hpp"
#include "scheduler/pools/metrics.hpp"
#include "scheduler/runs/runs.hpp"
#include "scheduler/runs/special_tasks.hpp"
#include "scheduler/tasks/offers.hpp"

namespace batchite::scheduler {
namespace {

/// Nodes that have no machine behind them are not charged for.
void recordUsage(Account& account, Pool& pool) {
  ByTier<int> nodes;
  for (const Tier tier : tiers) {
    const NodeCounts& counts = pool.counts[tier];
    nodes[tier] = counts.total - counts[NodeState::preempted] - counts[NodeState::deallocated];
  }
  UsageHistory& usage = account.usage[pool.id];
  account.changeSeries(Part::usageStep, pool.id, usage.series(),
                       [&] { usage.record(account.now(), nodes, pool.configuration.size); });
  account.touch(Part::usage, "", pool.id);
  noteActivity(account, pool);
}

NodeState workingState(const Node& node) {
  if (node.startRun && node.startTask->waitForSuccess) {
    if (node.startRun->running()) return NodeState::waitingForStartTask;
    if (node.startRun->failed()) return NodeState::startTaskFailed;
  }
  if (!node.tasks.empty()) return NodeState::running;
  return node.schedulingEnabled ? NodeState::idle : NodeState::offline;
}

/// Stops all that still runs on a node with no tasks, and begins what its state names.
void halt(Account& account, Node& node) {
  assert(node.tasks.empty());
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
  if (node.lastBoot) account.outbox.effects.emplace_back(HaltNode{node.disk->name});

  if (node.state == NodeState::reimaging || node.state == NodeState::preempted) {
    discardDisk(account, node);
    fitDisk(account, node);
    node.users.clear();
  }

  if (node.state == NodeState::rebooting) {
    beginNodeTransition(account, node, &Delays::reboot);
  } else if (node.state == NodeState::reimaging) {
    beginNodeTransition(account, node, &Delays::reimage);
  } else if (node.state == NodeState::deallocating) {
    beginNodeTransition(account, node, &Delays::deallocate);
  } else if (node.state == NodeState::leavingPool) {
    beginNodeTransition(account, node, &Delays::nodeRemoval);
  }
}

}  // namespace

void reportNode(Account& account, const Node& node, std::string_view event, std::string detail) {
  account.report(RecordKind::node, node.pool->id, node.id, event, std::move(detail));
}

void setNodeState(Account& account, Node& node, NodeState state) {
  if (node.state == state) return;
  NodeCounts& counts = node.pool->counts[node.tier];
  assert(counts[node.state] > 0);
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

void beginNodeTransition(Account& account, Node& node, Transition transition) {
  account.beginTransition(*node.pool, node.timer, transition);
  if (node.timer.place().yields) node.pool->unobservedNodes.try_emplace(node.id, &node);
}

void setStartTask(Account& account, Node& node, std::shared_ptr<const SpecialTask> task) {
  if (node.startTask != task) account.touch(Part::startTask, node.pool->id, node.id);
  node.startTask = std::move(task);
}

void indexNode(Node& node) {
  std::vector<Node*>& nodes = node.pool->nodesByOrdinal;
  const auto ordinal = static_cast<std::size_t>(node.ordinal);
  nodes.resize(std::max(nodes.size(), ordinal + 1));
  nodes[ordinal] = &node;
  if (node.timer.place().yields) node.pool->unobservedNodes.try_emplace(node.id, &node);
}

void unindexNode(const Node& node) {
  std::vector<Node*>& nodes = node.pool->nodesByOrdinal;
  nodes[static_cast<std::size_t>(node.ordinal)] = nullptr;
  while (!nodes.empty() && nodes.back() == nullptr) nodes.pop_back();
  node.pool->unobservedNodes.erase(node.id);
}

void countNode(Account& account, const Node& node, int sign) {
  Pool& pool = *node.pool;
  const VmSize& size = pool.configuration.size;
  pool.counts[node.tier][node.state] += sign;
  pool.counts[node.tier].total += sign;
  account.coresInUse[node.tier] += sign * size.cores;
  if (node.tier == Tier::dedicated) account.familyCoresInUse[size.family] += sign * size.cores;
  countAgainstCapacity(account, pool, sign);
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

}  // namespace batchite::scheduler
