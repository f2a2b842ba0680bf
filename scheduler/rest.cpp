#include "scheduler/rest.hpp"

#include <fmt/format.h>

#include "scheduler/why/phrases.hpp"

namespace batchite::scheduler {

std::optional<std::string> unrest(const Job& job) {
  const JobState state = job.life.state;
  if (state != JobState::active && state != JobState::disabled && state != JobState::completed) {
    return fmt::format("job {} is {}", job.id, nameOf(state));
  }
  const std::int64_t waiting =
      state == JobState::active ? job.counts.active - job.counts.blocked : 0;
  if (waiting > 0 || job.counts.running > 0) {
    return fmt::format("job {} has {} running and {} waiting for pool {}", job.id,
                       why::counted(job.counts.running, "task"), waiting, job.poolId);
  }
  if (job.autoTermination.isSet()) return fmt::format("job {} is about to end", job.id);
  return std::nullopt;
}

std::optional<std::string> unrest(const Account& account, const Pool& pool) {
  if (pool.state != PoolState::active) return fmt::format("pool {} is deleting", pool.id);
  if (pool.allocation != AllocationState::steady) {
    return fmt::format("pool {} is {}", pool.id, nameOf(pool.allocation));
  }
  using enum NodeState;
  for (const NodeState passing :
       {creating, starting, waitingForStartTask, running, rebooting, reimaging, deallocating}) {
    if (const int nodes = pool.nodesIn(passing); nodes > 0) {
      return fmt::format("pool {} has {} {}", pool.id, why::counted(nodes, "node"),
                         nameOf(passing));
    }
  }
  const auto backlog = account.backlogs.find(pool.id);
  if (backlog == account.backlogs.end()) return std::nullopt;
  for (const Job* job : backlog->second.jobs) {
    if (auto cause = unrest(*job)) return cause;
  }
  return std::nullopt;
}

std::optional<std::string> unrest(const Account& account) {
  for (const auto& [id, job] : account.jobs) {
    if (auto cause = unrest(job)) return cause;
  }
  for (const auto& [id, pool] : account.pools) {
    if (auto cause = unrest(account, pool)) return cause;
  }
  for (const auto& [id, schedule] : account.schedules) {
    if (!schedule.live() && schedule.life.state != ScheduleState::completed) {
      return fmt::format("schedule {} is {}", id, nameOf(schedule.life.state));
    }
  }
  for (const auto& [thumbprint, certificate] : account.certificates) {
    if (certificate.deletion.isSet()) return fmt::format("certificate {} is deleting", thumbprint);
  }
  return std::nullopt;
}

}  // namespace batchite::scheduler
