#include "scheduler/pools/node_transitions.hpp"

#include <cassert>
#include <memory>
#include <utility>

#include "scheduler/faults/mount_faults.hpp"
#include "scheduler/jobs/preparation.hpp"
#include "scheduler/pools/node_states.hpp"
#include "scheduler/pools/nodes.hpp"
#include "scheduler/pools/resize.hpp"
#include "scheduler/runs/identity_checks.hpp"
#include "scheduler/runs/runs.hpp"
#include "scheduler/runs/special_tasks.hpp"
#include "scheduler/runs/staging.hpp"

namespace batchite::scheduler {
namespace {

void comeOnline(Account& account, Node& node) {
  if (std::exchange(node.reallocated, false)) node.schedulingEnabled = true;
  node.online = true;
  node.lastBoot = account.now();
  if (!node.firstBoot) node.firstBoot = node.lastBoot;
  setStartTask(account, node, node.pool->configuration.startTask);
  node.startRun.reset();
  if (node.startTask) {
    runSpecialTask(account, RunKind::start, node, nullptr, node.startRun.emplace());
  }
  reviewNode(account, node);
  resumeReleases(account, node);
}

void failBoot(Account& account, Node& node, std::shared_ptr<const Problem> error) {
  node.error = std::move(error);
  logFailedMount(account, node);
  breakNode(account, node, NodeState::unusable, forever);
}

void boot(Account& account, Node& node) {
  const PoolConfiguration& pool = node.pool->configuration;
  account.touch(Part::node, node.pool->id, node.id);
  node.error.reset();
  node.packages = findPackages(account, pool.packages);
  const bool isBare = pool.packages.empty() && pool.mounts.empty() && pool.containerImages.empty();
  if (auto lack = checkIdentitiesAtBoot(account, *node.pool)) {
    failBoot(account, node, std::make_shared<const Problem>(std::move(*lack)));
  } else if (auto error = strikeMounts(account, node)) {
    failBoot(account, node, std::move(error));
  } else if (account.settings.simulateTasks || isBare) {
    comeOnline(account, node);
  } else if (auto problem = missingPackage(account, pool.packages)) {
    failBoot(account, node, std::make_shared<const Problem>(std::move(*problem)));
  } else {
    node.setupRun = startNodeSetup(account, node);
  }
}

void removeNode(Account& account, Node& node) {
  Pool& pool = *node.pool;
  discardDisk(account, node);
  countNode(account, node, -1);
  reportNode(account, node, "removed");
  setStartTask(account, node, nullptr);
  unindexNode(node);
  pool.freedOrdinals.insert(node.ordinal);
  pool.nodes.erase(pool.nodes.find(node.id));
  reviewResize(account, pool);
}

}  // namespace

void leaveState(Account& account, Node& node) {
  assert(!node.online);
  switch (node.state) {
    case NodeState::preempted:
      setNodeState(account, node, NodeState::creating);
      beginNodeTransition(account, node, &Delays::nodeCreation);
      break;
    case NodeState::creating:
    case NodeState::unusable:
    case NodeState::unknown:
      setNodeState(account, node, NodeState::starting);
      beginNodeTransition(account, node, &Delays::nodeStart);
      break;
    case NodeState::deallocating: setNodeState(account, node, NodeState::deallocated); break;
    case NodeState::leavingPool: removeNode(account, node); break;
    default: boot(account, node);
  }
}

void endSetup(Account& account, Node& node, const RunResult& result) {
  node.setupRun = 0;
  if (result.failure) {
    failBoot(account, node, result.failure);
  } else {
    comeOnline(account, node);
  }
}

}  // namespace batchite::scheduler
