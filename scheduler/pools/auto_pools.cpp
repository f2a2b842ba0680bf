#include "scheduler/pools/auto_pools.hpp"

#include <string>
#include <utility>

#include "base/guid.hpp"
#include "scheduler/errors.hpp"
#include "scheduler/pools/pools.hpp"

namespace batchite::scheduler {
namespace {

std::string newAutoPoolId(Account& account, const std::string& prefix) {
  const std::uint64_t high = account.nextRandom();
  std::string guid = formatGuid(high, account.nextRandom());
  for (char& digit : guid) {
    if (digit >= 'a') digit = static_cast<char>(digit - 'a' + 'A');
  }
  return prefix.empty() ? guid : prefix + '_' + guid;
}

Problem schedulingErrorFor(const BatchError& error) {
  if (error.kind == &errors::poolQuotaReached) {
    return {"AutoPoolCreationFailedWithQuotaReached",
            "The auto pool could not be created because the account has reached its pool quota"};
  }
  if (error.kind == &errors::invalidCertificateReferences) {
    return {"InvalidCertificatesInAutoPool",
            "One or more certificates specified for the pool are invalid", error.values};
  }
  if (error.kind == &errors::invalidApplicationPackageReferences) {
    return {"InvalidApplicationPackageReferencesInAutoPool",
            "One or more application package references specified for the pool are invalid",
            error.values};
  }
  return {"InvalidAutoScaleFormulaInAutoPool",
          "The auto-scaling formula specified for the pool is invalid", error.values};
}

bool isActivePool(const Account& account, const std::string& poolId) {
  const auto pool = account.pools.find(poolId);
  return pool != account.pools.end() && pool->second.state == PoolState::active;
}

void deleteIfActive(Account& account, const std::string& poolId) {
  if (isActivePool(account, poolId)) deletePool(account, account.pools.at(poolId));
}

}  // namespace

std::optional<Problem> acquireAutoPool(Account& account, Job& job) {
  if (!job.spec.autoPool) return std::nullopt;
  const AutoPool& wanted = *job.spec.autoPool;
  Schedule* owner = wanted.livesWithSchedule ? job.schedule : nullptr;
  if (owner != nullptr && isActivePool(account, owner->autoPoolId)) {
    job.poolId = owner->autoPoolId;
    return std::nullopt;
  }

  job.poolId = newAutoPoolId(account, wanted.idPrefix);
  if (!wanted.pool) {
    return Problem{"InvalidAutoPoolSettings", "The auto pool specification has no pool"};
  }
  try {
    addPool(account, job.poolId, *wanted.pool).queuedUnder = job.queuedUnder;
  } catch (const BatchError& error) {
    return schedulingErrorFor(error);
  }
  if (owner != nullptr) {
    owner->autoPoolId = job.poolId;
    owner->keepAutoPool = wanted.keepAlive;
  }
  return std::nullopt;
}

void releaseAutoPool(Account& account, const Job& job) {
  const std::optional<AutoPool>& pool = job.spec.autoPool;
  if (pool && !pool->livesWithSchedule && !pool->keepAlive) deleteIfActive(account, job.poolId);
}

void releaseAutoPool(Account& account, Schedule& schedule) {
  const std::string poolId = std::exchange(schedule.autoPoolId, {});
  if (!schedule.keepAutoPool) deleteIfActive(account, poolId);
}

}  // namespace batchite::scheduler
