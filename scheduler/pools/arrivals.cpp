#include "scheduler/pools/arrivals.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "scheduler/pools/resize.hpp"

namespace batchite::scheduler {
namespace {

bool isOnItsWay(NodeState state) {
  return state != NodeState::leavingPool && state != NodeState::deallocating;
}

bool hasNodesOnTheirWay(const Pool& pool) {
  using enum NodeState;
  constexpr std::array states{
      creating, starting, waitingForStartTask, rebooting, reimaging, preempted, unusable, unknown};
  return std::ranges::any_of(states, [&](NodeState state) { return pool.nodesIn(state) > 0; });
}

void addIfSet(std::vector<Timer*>& timers, Timer& timer) {
  if (timer.due() != never) timers.push_back(&timer);
}

/// The pool's own timers that lead to more nodes. Its nodes' timers are not included.
std::vector<Timer*> growthTimers(Pool& pool) {
  std::vector<Timer*> timers;
  if (pool.autoScaler) addIfSet(timers, pool.autoScaler->firstRun);
  addIfSet(timers, pool.spotSearch);
  if (pool.allocating.isSet() && isAboutToGrow(pool)) {
    addIfSet(timers, pool.allocating);
    addIfSet(timers, pool.resizeDeadline);
  }
  return timers;
}

}  // namespace

std::vector<Timer*> arrivalTimers(Account& account, Pool& pool) {
  if (pool.state != PoolState::active) return {};
  std::vector<Timer*> timers = growthTimers(pool);
  // A busy pool is looked at often, and has no node to find.
  if (!hasNodesOnTheirWay(pool)) return timers;
  for (auto& [id, node] : pool.nodes) {
    if (isOnItsWay(node.state)) addIfSet(timers, node.timer);
    if (node.state == NodeState::waitingForStartTask) {
      addIfSet(timers, account.runs.at(node.startRun->run).finish);
    }
  }
  return timers;
}

void setHurries(Account& account, Pool& pool, Hurries hurries) {
  if (std::exchange(pool.hurries, hurries) != hurries) account.touch(Part::pool, "", pool.id);
}

void bringForward(Account& account, Pool& pool, Timer& timer, Duration by) {
  const Duration wait = std::max(timer.due() - account.now() - by, Duration::zero());
  if (timer.place().yields && wait > Duration::zero()) {
    account.timeline.scheduleYielding(timer, wait);
  } else {
    account.timeline.schedule(timer, wait);
  }
  if (timer.alarm() == Alarm::nodeTransition) {
    account.touch(Part::node, pool.id, timer.subject<Node>().id);
  } else {
    account.touch(Part::pool, "", pool.id);
  }
}

void endNeededTransitions(Account& account, Pool& pool) {
  if (!account.timeline.isAnyYielding() || pool.state != PoolState::active) return;
  std::vector<Timer*> timers = growthTimers(pool);
  for (const auto& [id, node] : std::exchange(pool.unobservedNodes, {})) {
    if (isOnItsWay(node->state)) timers.push_back(&node->timer);
  }
  for (Timer* timer : timers) {
    if (timer->place().yields) bringForward(account, pool, *timer, timer->due() - account.now());
  }
}

void endEmptyResize(Account& account, Pool& pool) {
  Timer& hold = pool.allocating;
  if (hold.isSet() && hold.place().yields && !isAboutToGrow(pool)) {
    bringForward(account, pool, hold, hold.due() - account.now());
  }
}

}  // namespace batchite::scheduler
