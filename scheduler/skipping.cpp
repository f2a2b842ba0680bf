#include "scheduler/skipping.hpp"

#include <algorithm>

namespace batchite::scheduler {
namespace {

bool lacksSamples(const Pool& pool) {
  if (!pool.autoScaler || !pool.autoScaler->lastRun) return false;
  const auto& error = pool.autoScaler->lastRun->evaluation.error;
  return error && error->kind == autoscale::FormulaError::Kind::insufficientData;
}

bool tasksWaitFor(const Account& account, const Pool& pool) {
  const auto backlog = account.backlogs.find(pool.id);
  return backlog != account.backlogs.end() && !backlog->second.waiting.empty();
}

Time nextPoolEvent(const Account& account, const Pool& pool) {
  Time next = pool.allocating.due();
  if (pool.allocating.isSet()) next = std::min(next, pool.resizeDeadline.due());
  if (pool.autoScaler) {
    next = std::min({next, pool.autoScaler->firstRun.due(), pool.autoScaler->nextRun.due()});
  }
  // Nodes at work have no event to come, and a busy pool is looked at often.
  if (pool.nodesIn(NodeState::idle) + pool.nodesIn(NodeState::running) == std::ssize(pool.nodes))
    return next;
  for (const auto& [id, node] : pool.nodes) {
    if (node.state == NodeState::leavingPool) continue;
    next = std::min(next, node.timer.due());
    if (node.startRun && node.startRun->running()) {
      next = std::min(next, account.runs.at(node.startRun->run).finish.due());
    }
  }
  return next;
}

}  // namespace

std::optional<CapacityWait> nextCapacityWait(const Account& account) {
  if (account.realRuns > 0) return std::nullopt;
  std::optional<CapacityWait> earliest;
  for (const auto& [id, pool] : account.pools) {
    const bool starved = tasksWaitFor(account, pool);
    if (pool.state != PoolState::active || !(starved || lacksSamples(pool))) continue;
    const Time until = nextPoolEvent(account, pool);
    if (until < (earliest ? earliest->until : account.timeline.nextDeadline())) {
      earliest = {until, id, starved ? "tasks wait for its nodes" : "its formula lacks samples"};
    }
  }
  return earliest;
}

}  // namespace batchite::scheduler
