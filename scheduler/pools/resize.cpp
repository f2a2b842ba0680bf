#include "scheduler/pools/resize.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <limits>
#include <optional>
#include <ranges>
#include <span>
#include <string>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "scheduler/diagnostics.hpp"
#include "scheduler/errors.hpp"
#include "scheduler/faults/strikes.hpp"
#include "scheduler/pools/metrics.hpp"
#include "scheduler/pools/nodes.hpp"

namespace batchite::scheduler {
namespace {

constexpr int maxCommunicatingNodesInUserSubscription = 80;
// Not Azure's: it keeps a runaway formula from taking the machine's memory.
constexpr int maxNodesPerPool = 100'000;
constexpr Duration spotSearchInterval = std::chrono::minutes(5);
constexpr std::string_view resizeStopped = "ResizeStopped";

void reportPool(Account& account, const Pool& pool, std::string_view event) {
  std::string detail =
      fmt::format("{} of {} dedicated, {} of {} low-priority", pool.current().dedicated,
                  pool.target.dedicated, pool.current().lowPriority, pool.target.lowPriority);
  for (const Problem& error : pool.resizeErrors) detail += ", " + error.code;
  account.report(RecordKind::pool, "", pool.id, event, std::move(detail));
}

void setAllocation(Account& account, Pool& pool, AllocationState state) {
  if (pool.allocation != state) pool.allocationSince = account.now();
  pool.allocation = state;
  pool.spotSearch.cancel();
  if (state == AllocationState::steady) pool.resizeTimeout = pool.ownResizeTimeout;
  noteActivity(account, pool);
  reportPool(account, pool, nameOf(state));
}

int stayingNodes(const Pool& pool, Tier tier) {
  return pool.counts[tier].total - pool.counts[tier][NodeState::leavingPool];
}

/// Broken nodes go first, then the least busy; one with a job manager goes last.
auto keepRank(const Node* node) {
  const bool working = node->state == NodeState::idle || node->state == NodeState::running;
  const bool manages =
      std::ranges::any_of(node->tasks, [](const Task* task) { return task == task->job->manager; });
  return std::tuple(manages, node->usedSlots, working, -node->ordinal);
}

void shrink(Account& account, Pool& pool, Tier tier, Deallocation option) {
  const int surplus = stayingNodes(pool, tier) - pool.target[tier];
  if (surplus <= 0) return;
  const NodeCounts& counts = pool.counts[tier];
  // If every node is idle or running, the idle ones with the highest ordinals leave first, so the
  // search can stop once it has enough of those.
  const bool allWork =
      stayingNodes(pool, tier) == counts[NodeState::idle] + counts[NodeState::running];
  std::vector<std::pair<decltype(keepRank(nullptr)), Node*>> ranked;
  int idle = 0;
  for (Node* node : std::views::reverse(pool.nodesByOrdinal)) {
    if (node == nullptr || node->tier != tier || node->state == NodeState::leavingPool) continue;
    ranked.emplace_back(keepRank(node), node);
    if (allWork && node->state == NodeState::idle && ++idle == surplus) break;
  }
  std::ranges::partial_sort(ranked, ranked.begin() + surplus);
  ranked.resize(surplus);
  for (const auto& [rank, node] : ranked) retireNode(account, *node, option);
}

/// Call it before any node is added or removed. A resize that has nothing to do is not recorded.
void noteResizeStart(Account& account, Pool& pool, Deallocation option) {
  const ByTier<int> current = pool.current();
  if (current == pool.target && !pool.resizeUnderWay) return;
  const bool shrinks =
      std::ranges::any_of(tiers, [&](Tier tier) { return pool.target[tier] < current[tier]; });
  pool.resizeUnderWay = {account.now(), shrinks ? std::optional(option) : std::nullopt};
  logResizeStart(account, pool);
}

struct Headroom {
  int nodes = std::numeric_limits<int>::max();
  Problem limit;
};

/// How many more nodes the pool can get, and what stops it there.
Headroom headroom(Account& account, const Pool& pool, Tier tier) {
  Headroom tightest;
  const auto consider = [&](int nodes, std::string_view code, std::string_view message) {
    if (nodes >= tightest.nodes) return;
    tightest = {std::max(nodes, 0), {std::string(code), std::string(message)}};
  };
  const Quota& quota = account.settings.quota;
  const VmSize& size = pool.configuration.size;
  if (tier == Tier::lowPriority) {
    consider((quota.lowPriorityCores - account.coresInUse.lowPriority) / size.cores,
             "AccountLowPriorityCoreQuotaReached",
             "The specified account has reached low-priority core quota");
  } else {
    consider((quota.dedicatedCores - account.coresInUse.dedicated) / size.cores,
             "AccountCoreQuotaReached", "The specified account has reached core quota");
    if (const auto family = quota.familyCores.find(size.family);
        family != quota.familyCores.end()) {
      consider((family->second - account.familyCoresInUse[size.family]) / size.cores,
               "AccountVMSeriesCoreQuotaReached",
               "The specified account has reached VM series core quota for " + size.family);
    }
  }
  const int nodes = static_cast<int>(pool.nodes.size());
  if (pool.configuration.interNodeCommunication) {
    const int most = account.settings.profile.inUserSubscription
                         ? maxCommunicatingNodesInUserSubscription
                         : maxCommunicatingNodes;
    consider(most - nodes, "CommunicationEnabledPoolReachedMaxVMCount",
             "The pool has reached the most nodes allowed with inter-node communication");
  }
  consider(maxNodesPerPool - nodes, "AllocationFailed",
           "batchite allocates at most 100000 nodes to one pool");
  return tightest;
}

std::string shortfall(Tier tier, std::string_view cause) {
  return fmt::format("Desired number of {} nodes could not be allocated{}",
                     tier == Tier::dedicated ? "dedicated" : "low priority", cause);
}

void grow(Account& account, Pool& pool, std::span<const Tier> wantedTiers) {
  std::optional<bool> refused;
  for (const Tier tier : wantedTiers) {
    const int wanted = pool.target[tier] - stayingNodes(pool, tier);
    if (wanted <= 0) continue;
    if (const NameValues& cause = pool.configuration.bootFailure; !cause.empty()) {
      pool.resizeErrors.push_back({"AllocationFailed", shortfall(tier, ""), cause});
      continue;
    }
    if (!refused) refused = strikePool(account, FaultKind::failAllocation, pool) != nullptr;
    Headroom room = headroom(account, pool, tier);
    const int allowed = std::min(wanted, room.nodes);
    const int available = *refused ? 0 : regionalCapacity(account, pool, allowed);
    for (int added = 0; added < available; ++added) allocateNode(account, pool, tier);
    if (available < allowed) {
      pool.resizeErrors.push_back(
          {"AllocationFailed",
           shortfall(tier, ""),
           {{"Reason", "The region does not have sufficient capacity for the requested VM size"}}});
    } else if (allowed < wanted) {
      pool.resizeErrors.push_back(std::move(room.limit));
    }
  }
}

/// Gives up on the nodes that have not come, and keeps those that have not begun to go.
void abandonResize(Account& account, Pool& pool, std::string_view code, std::string_view cause) {
  pool.allocating.cancel();
  pool.resizeDeadline.cancel();
  for (auto& [id, node] : pool.nodes) {
    if (pool.nodesIn(NodeState::leavingPool) == 0) break;
    reprieveNode(account, node);
  }
  for (const Tier tier : tiers) {
    if (stayingNodes(pool, tier) == pool.target[tier]) continue;
    pool.resizeErrors.push_back({std::string(code), shortfall(tier, cause)});
  }
}

}  // namespace

void requireActive(const Pool& pool) {
  if (pool.state == PoolState::deleting) throw BatchError(errors::poolBeingDeleted);
}

void requireManualResize(const Pool& pool) {
  requireActive(pool);
  if (pool.autoScaler) throw invalidState("The pool has autoscale enabled");
  if (pool.allocation == AllocationState::resizing) throw BatchError(errors::poolBeingResized);
  if (pool.allocation == AllocationState::stopping) {
    throw invalidState("The pool is stopping a resize");
  }
}

void resizePool(Account& account, Pool& pool, ByTier<std::optional<int>> target,
                ResizeOptions options) {
  requireManualResize(pool);
  for (const Tier tier : tiers) pool.target[tier] = target[tier].value_or(pool.current()[tier]);
  pool.modified = account.nextStamp();
  beginResize(account, pool, options);
}

void removeNodes(Account& account, Pool& pool, const std::vector<std::string>& nodeIds,
                 ResizeOptions options) {
  requireManualResize(pool);
  for (const std::string& id : nodeIds) findOrRefuse(pool.nodes, id, errors::nodeNotFound);
  for (const std::string& id : nodeIds) {
    retireNode(account, pool.nodes.at(id), options.deallocation);
  }
  for (const Tier tier : tiers) pool.target[tier] = stayingNodes(pool, tier);
  pool.modified = account.nextStamp();
  beginResize(account, pool, options);
}

void stopResize(Account& account, Pool& pool) {
  requireActive(pool);
  if (pool.allocation == AllocationState::steady) throw invalidState("The pool is not resizing");
  if (pool.allocation == AllocationState::stopping) return;
  pool.resizeErrors.clear();
  abandonResize(account, pool, resizeStopped, " due to a stop resize operation");
  setAllocation(account, pool, AllocationState::stopping);
  account.beginTransition(pool, pool.allocating, &Delays::stopResize);
}

void beginResize(Account& account, Pool& pool, ResizeOptions options) {
  pool.resizeErrors.clear();
  pool.resizeTimeout = options.timeout;
  pool.resizeOverdue = false;
  setAllocation(account, pool, AllocationState::resizing);
  noteResizeStart(account, pool, options.deallocation);

  bool grows = false;
  for (const Tier tier : tiers) {
    // A node that is only waiting to leave is quicker to keep than a new one is to get.
    for (auto& [id, node] : pool.nodes) {
      if (stayingNodes(pool, tier) >= std::min(pool.target[tier], pool.counts[tier].total)) break;
      if (node.tier == tier) reprieveNode(account, node);
    }
    shrink(account, pool, tier, options.deallocation);
    grows = grows || stayingNodes(pool, tier) < pool.target[tier];
  }

  if (const FaultSpec* fault =
          grows ? strikePool(account, FaultKind::delayAllocation, pool) : nullptr) {
    const Time end = after(Time(account.settings.delays.allocation), fault->delay);
    account.timeline.schedule(pool.allocating, end.time_since_epoch());
  } else {
    account.beginTransition(pool, pool.allocating,
                            grows ? &Delays::allocation : &Delays::emptyResize);
  }
  account.timeline.schedule(pool.resizeDeadline, options.timeout);
}

void beginReconfiguration(Account& account, Pool& pool, Transition transition) {
  if (pool.allocation != AllocationState::steady) return;
  setAllocation(account, pool, AllocationState::resizing);
  account.beginTransition(pool, pool.allocating, transition);
}

void reviewResize(Account& account, Pool& pool) {
  account.touch(Part::pool, "", pool.id);
  if (pool.state == PoolState::deleting) {
    if (pool.nodes.empty()) account.beginTransition(pool.deletion, &Delays::poolDeletion);
    return;
  }
  if (pool.allocating.isSet() || pool.nodesIn(NodeState::leavingPool) > 0) return;
  pool.resizeDeadline.cancel();
  setAllocation(account, pool, AllocationState::steady);
  planSpotSearch(account, pool);
  logResizeEnd(account, pool);
  pool.resizeUnderWay.reset();
  if (const auto option = std::exchange(pool.deferredResize, std::nullopt)) {
    beginResize(account, pool, {.deallocation = *option});
  }
}

/// Only a resize towards a target has a deadline, and allocates nodes. Any other just ends.
void endHold(Account& account, Pool& pool) {
  if (pool.resizeDeadline.isSet()) {
    grow(account, pool, tiers);
    if (!pool.resizeErrors.empty()) reportPool(account, pool, "updated");
  }
  reviewResize(account, pool);
}

void timeOutResize(Account& account, Pool& pool) {
  account.touch(Part::pool, "", pool.id);
  // The timeout is a multiple of the usual evaluation intervals, and an evaluation just after it
  // would clear the error before anyone could see it. So it waits for all else that is due now.
  if (!std::exchange(pool.resizeOverdue, true)) {
    account.timeline.schedule(pool.resizeDeadline, Duration::zero());
    return;
  }
  pool.resizeErrors.clear();
  abandonResize(account, pool, "AllocationTimedout", " as the resize timeout was reached");
  reportPool(account, pool, "updated");
  reviewResize(account, pool);
}

void planSpotSearch(Account& account, Pool& pool) {
  if (pool.allocation == AllocationState::steady && !pool.spotSearch.isSet() &&
      pool.configuration.bootFailure.empty() &&
      pool.current().lowPriority < pool.target.lowPriority &&
      std::ranges::count(pool.resizeErrors, resizeStopped, &Problem::code) == 0) {
    account.timeline.schedule(pool.spotSearch, spotSearchInterval);
  }
}

void seekSpotNodes(Account& account, Pool& pool) {
  account.touch(Part::pool, "", pool.id);
  const int before = pool.current().lowPriority;
  // Keep the last resize's errors. Of those, the dedicated nodes' comes first.
  std::vector<Problem> errors = pool.resizeErrors;
  grow(account, pool, std::array{Tier::lowPriority});
  pool.resizeErrors = std::move(errors);
  if (pool.current().lowPriority > before) {
    if (pool.current() == pool.target) pool.resizeErrors.clear();
    if (pool.current().lowPriority == pool.target.lowPriority && pool.resizeErrors.size() > 1) {
      pool.resizeErrors.pop_back();
    }
    reportPool(account, pool, "updated");
  }
  planSpotSearch(account, pool);
}

bool isAboutToGrow(const Pool& pool) {
  const auto lacks = [&](Tier tier) { return stayingNodes(pool, tier) < pool.target[tier]; };
  return (pool.resizeDeadline.isSet() || pool.deferredResize) && std::ranges::any_of(tiers, lacks);
}

}  // namespace batchite::scheduler
