#include "scheduler/pools/pools.hpp"

#include <algorithm>
#include <cassert>
#include <cstddef>
#include <optional>
#include <string>
#include <utility>
#include <vector>

#include "scheduler/diagnostics.hpp"
#include "scheduler/errors.hpp"
#include "scheduler/pools/autoscaler.hpp"
#include "scheduler/pools/metrics.hpp"
#include "scheduler/pools/nodes.hpp"
#include "scheduler/runs/protection.hpp"
#include "scheduler/runs/staging.hpp"
#include "scheduler/tasks/offers.hpp"

namespace batchite::scheduler {
namespace {

void checkReferences(const Account& account, const PoolConfiguration& configuration) {
  NameValues missing;
  for (const std::string& thumbprint : configuration.certificates) {
    if (!account.certificates.contains(thumbprint)) {
      missing.push_back({"sha1-" + thumbprint, "The specified certificate does not exist."});
    }
  }
  if (!missing.empty()) throw BatchError(errors::invalidCertificateReferences, missing);
  for (const PackageReference& package : configuration.packages) {
    if (!findPackage(account, package)) {
      missing.push_back({package.application, "The specified application package does not exist."});
    }
  }
  if (!missing.empty()) throw BatchError(errors::invalidApplicationPackageReferences, missing);
}

/// A start task with another command line is new work.
void configure(const Account& account, Pool& pool, PoolConfiguration configuration) {
  if (const auto& task = configuration.startTask) {
    const auto& old = pool.configuration.startTask;
    pool.queuedUnder = old && old->commandLine == task->commandLine
                           ? atLeast(account, pool.queuedUnder)
                           : currentProtection(account);
    if (!old || old->settings.resourceFiles != task->settings.resourceFiles) {
      pool.startTaskGiven = account.now();
    }
  }
  pool.configuration = std::move(configuration);
}

void forgetHistory(Account& account, const std::string& poolId) {
  const auto activity = account.activity.extract(poolId);
  account.touchItems(Part::point, poolId, activity.mapped().series().numbers());
  for (const auto& [wait, tasks] : activity.mapped().queueWaits()) {
    account.touch(Part::queueWait, poolId, wait.count());
  }
  if (const auto usage = account.usage.extract(poolId)) {
    account.touchItems(Part::usageStep, poolId, usage.mapped().series().numbers());
  }
  for (const Part part : {Part::activity, Part::points, Part::usage})
    account.touch(part, "", poolId);
}

/// Auto pools have a new id each, so there is no end to the ids that have a history.
void forgetOldestDeletedPools(Account& account) {
  constexpr std::size_t kept = 1000;
  if (account.activity.size() < account.pools.size() + 2 * kept) return;
  std::vector<std::pair<Time, std::string>> deleted;
  for (const auto& [id, activity] : account.activity) {
    if (!account.pools.contains(id)) deleted.emplace_back(activity.points().back().time, id);
  }
  std::ranges::sort(deleted);
  deleted.resize(deleted.size() - kept);
  for (const auto& [time, id] : deleted) forgetHistory(account, id);
}

}  // namespace

Pool& addPool(Account& account, const std::string& id, PoolSpec spec) {
  if (spec.autoScale) checkFormula(account, spec.autoScale->formula);
  if (const auto existing = account.pools.find(id); existing != account.pools.end()) {
    requireActive(existing->second);
    throw BatchError(errors::poolExists);
  }
  checkReferences(account, spec.configuration);
  if (std::cmp_greater_equal(account.pools.size(), account.settings.quota.pools)) {
    throw BatchError(errors::poolQuotaReached);
  }

  Pool& pool = account.pools[id];
  pool.id = id;
  pool.serial = account.nextSerial();
  configure(account, pool, std::move(spec.configuration));
  pool.created = pool.stateSince = account.now();
  pool.modified = account.nextStamp();
  pool.target = spec.target;
  pool.ownResizeTimeout = spec.resizeTimeout;
  pool.isAutoPool = spec.isAutoPool;
  pool.activity = &account.activity[id];
  account.report(RecordKind::pool, "", id, nameOf(pool.state));
  logPoolCreated(account, pool, spec);
  offerBacklog(account, pool);
  beginResize(account, pool, {.timeout = spec.resizeTimeout});
  if (spec.autoScale) startAutoScaler(account, pool, std::move(*spec.autoScale));
  return pool;
}

void updatePool(Account& account, Pool& pool, PoolConfiguration configuration) {
  requireActive(pool);
  checkReferences(account, configuration);
  const bool fitsOthers =
      configuration.slotsPerNode != pool.configuration.slotsPerNode ||
      configuration.interNodeCommunication != pool.configuration.interNodeCommunication;
  configure(account, pool, std::move(configuration));
  if (fitsOthers) offerBacklog(account, pool);
  pool.modified = account.nextStamp();
  account.report(RecordKind::pool, "", pool.id, "updated");
}

void reshapePool(Account& account, Pool& pool, PoolSpec spec, Deallocation option) {
  const std::optional<AutoScaleSettings>& scale = spec.autoScale;
  const bool rescales = scale && (!pool.autoScaler || pool.autoScaler->settings != *scale);
  const bool retimes =
      spec.resizeTimeout != pool.resizeTimeout && spec.resizeTimeout != pool.ownResizeTimeout;
  const bool resizes = !scale && !pool.autoScaler && (spec.target != pool.target || retimes);
  requireActive(pool);
  checkReferences(account, spec.configuration);
  if (rescales) checkEnableAutoScale(account, pool, scale->formula, scale->interval);
  if (resizes) requireManualResize(pool);

  updatePool(account, pool, std::move(spec.configuration));
  if (!scale && retimes) pool.ownResizeTimeout = spec.resizeTimeout;
  const ResizeOptions options{spec.resizeTimeout, option};
  if (rescales) {
    enableAutoScale(account, pool, scale->formula, scale->interval);
    // Azure's answer holds the formula's first run.
    if (Timer& first = pool.autoScaler->firstRun;
        first.due() <= account.now() || first.place().yields) {
      first.cancel();
      runFormula(account, pool);
    }
  } else if (resizes) {
    resizePool(account, pool, {spec.target.dedicated, spec.target.lowPriority}, options);
  } else if (!scale && pool.autoScaler) {
    // On the data plane this change would take two requests, with a wait between them.
    disableAutoScale(account, pool);
    pool.target = spec.target;
    beginResize(account, pool, options);
  }
}

void deletePool(Account& account, Pool& pool) {
  requireActive(pool);
  pool.state = PoolState::deleting;
  pool.stateSince = account.now();
  account.report(RecordKind::pool, "", pool.id, nameOf(pool.state));
  logPoolDeletionStart(account, pool);
  if (pool.autoScaler) {
    pool.autoScaler->firstRun.cancel();
    pool.autoScaler->nextRun.cancel();
  }
  pool.target = {};
  pool.spotSearch.cancel();
  for (auto& [id, node] : pool.nodes) retireNode(account, node, Deallocation::requeue);
  if (!pool.nodes.empty()) beginResize(account, pool, {.timeout = pool.resizeTimeout});
  pool.allocating.cancel();
  pool.resizeDeadline.cancel();
  reviewResize(account, pool);
}

void removePool(Account& account, Pool& pool) {
  assert(pool.nodes.empty());
  account.report(RecordKind::pool, "", pool.id, "removed");
  logResizeEnd(account, pool);
  logPoolDeletionEnd(account, pool);
  addActivityPoint(account, pool, {.time = account.now()});
  dropAutoScaler(account, pool);
  account.poolsToPlace.erase(pool.serial);
  account.pools.erase(account.pools.find(pool.id));
  forgetOldestDeletedPools(account);
}

}  // namespace batchite::scheduler
