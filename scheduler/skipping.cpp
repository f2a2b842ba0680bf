#include "scheduler/skipping.hpp"

#include <algorithm>
#include <chrono>
#include <optional>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "scheduler/pools/arrivals.hpp"
#include "scheduler/pools/autoscaler.hpp"
#include "scheduler/pools/metrics.hpp"

namespace batchite::scheduler {
namespace {

// Stops hurrying a pool whose start task always fails, or that grows for a task which fits no node.
constexpr int maxFruitlessHurries = 24;

bool lacksSamples(const Pool& pool) {
  if (!pool.autoScaler || !pool.autoScaler->lastRun) return false;
  const auto& error = pool.autoScaler->lastRun->evaluation.error;
  return error && error->kind == autoscale::FormulaError::Kind::insufficientData;
}

bool tasksWaitFor(const Account& account, const Pool& pool) {
  const auto backlog = account.backlogs.find(pool.id);
  return backlog != account.backlogs.end() && !backlog->second.waiting.empty();
}

bool holdsWork(const Pool& pool, Tier tier) {
  return std::ranges::any_of(pool.nodes, [&](const auto& entry) {
    const Node& node = entry.second;
    return node.tier == tier &&
           (!node.tasks.empty() || node.disk->retainedTasks > 0 || !node.preparedJobs.empty());
  });
}

/// Trying again cures neither a quota nor an image that cannot boot.
bool mayGrowOnRetry(const Pool& pool) {
  if (!pool.configuration.bootFailure.empty()) return false;
  return std::ranges::any_of(pool.resizeErrors, [](const Problem& error) {
    return error.code.starts_with("Allocation") || error.code == "ResizeStopped";
  });
}

/// Whether a run with this result is worth making early. One that would take away a task's node or
/// files never is.
bool isWorthHurrying(const Pool& pool, const autoscale::Evaluation& result, bool starved) {
  if (result.error) return false;
  const ByTier<int> wanted{result.targetDedicated, result.targetLowPriority};
  const ByTier<int> had = mayGrowOnRetry(pool) ? pool.current() : pool.target;
  const auto harms = [&](Tier tier) {
    const int staying = pool.current()[tier] - pool.counts[tier][NodeState::leavingPool];
    return wanted[tier] < staying && holdsWork(pool, tier);
  };
  const auto grows = [&](Tier tier) { return wanted[tier] > had[tier]; };
  return (!starved || std::ranges::any_of(tiers, grows)) && std::ranges::none_of(tiers, harms);
}

std::optional<Duration> waitForFormula(Account& account, Pool& pool, bool starved) {
  if (!pool.autoScaler || pool.allocating.isSet() || pool.autoScaler->firstRun.isSet()) return {};
  const autoscale::Readings load = readMetrics(account, pool);
  if (pool.autoScaler->hurriedInVain == load) return {};
  const auto wait = firstRunThat(account, pool, [&](const autoscale::Evaluation& result) {
    return isWorthHurrying(pool, result, starved);
  });
  if (!wait) {
    pool.autoScaler->hurriedInVain = load;
    account.touch(Part::pool, "", pool.id);
  }
  return wait;
}

void reportHurry(Account& account, Pool& pool, Duration by, std::string_view cause) {
  pool.hurries = {pool.hurries.count + 1, pool.usedSlots};
  account.report(RecordKind::pool, "", pool.id, "updated",
                 fmt::format("hurried by {}: {}",
                             formatDuration(std::chrono::round<std::chrono::seconds>(by)), cause));
}

bool hurryPool(Account& account, Pool& pool) {
  const bool starved = tasksWaitFor(account, pool);
  if (pool.state != PoolState::active || !(starved || lacksSamples(pool))) return false;
  if (pool.usedSlots > pool.hurries.usedSlots) setHurries(account, pool, {0, pool.usedSlots});
  if (pool.hurries.count >= maxFruitlessHurries) return false;
  const std::string_view cause = starved ? "tasks wait for its nodes" : "its formula lacks samples";

  std::vector<Timer*> timers;
  if (starved) timers = arrivalTimers(account, pool);
  std::ranges::sort(timers, [](const Timer* a, const Timer* b) { return a->place() < b->place(); });
  const Duration forNodes = timers.empty() ? forever : timers.front()->due() - account.now();
  if (const auto wait = waitForFormula(account, pool, starved); wait && *wait < forNodes) {
    reportHurry(account, pool, *wait, cause);
    runEarly(account, pool, *wait);
    return true;
  }
  if (timers.empty()) return false;
  reportHurry(account, pool, forNodes, cause);
  for (Timer* timer : timers) bringForward(account, pool, *timer, forNodes);
  return true;
}

}  // namespace

bool hurryPools(Account& account) {
  bool any = false;
  for (auto& [id, pool] : account.pools) any = hurryPool(account, pool) || any;
  return any;
}

}  // namespace batchite::scheduler
