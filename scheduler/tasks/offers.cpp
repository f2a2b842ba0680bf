#include "scheduler/tasks/offers.hpp"

#include <cassert>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "scheduler/tasks/eligibility.hpp"

namespace batchite::scheduler {
namespace {

/// Queues the job's pool for placement, which also records its activity. Returns the pool, or null
/// if it does not exist.
Pool* stirPool(Account& account, const Job& job) {
  const auto pool = account.pools.find(job.poolId);
  if (pool == account.pools.end()) return nullptr;
  account.poolsToPlace.try_emplace(pool->second.serial, &pool->second);
  return &pool->second;
}

void setMember(auto& jobs, Job& job, bool member) {
  if (member) {
    jobs.insert(&job);
  } else {
    jobs.erase(&job);
  }
}

Load loadOf(const Job& job) {
  const TaskCounts& counts = job.counts;
  return {job.life.state == JobState::active ? counts.active - counts.blocked : 0, counts.running,
          counts.succeeded, counts.failed};
}

/// Only the smallest tasks count: if they find no room, the job's larger ones will not either.
Demands demandsOf(const Pool& pool, const Job& job) {
  if (managerWaits(job)) {
    return fitsOneNode(pool, *job.manager) ? Demands{demandOf(pool, *job.manager)} : Demands{};
  }
  const auto smallestFrom = [&](std::pair<int, int> shape) -> std::optional<Demand> {
    const auto queue = nextFitting(pool, job, shape);
    if (queue == job.ready.end()) return std::nullopt;
    return demandOf(pool, *queue->second.begin()->second);
  };
  Demands demands{smallestFrom({})};
  // A pool for multi-instance tasks has one slot per node, so the smallest is 1 slot on 2 nodes.
  if (takesMultiInstanceTasks(pool) && demands[0] && demands[0]->nodes == 1) {
    demands[1] = smallestFrom({1, 2});
  }
  return demands;
}

void setDemands(Job& job, const Demands& demands) {
  if (job.demands == demands) return;
  for (const auto& demand : std::exchange(job.demands, demands)) {
    if (demand) job.backlog->demands.erase(*demand, &job);
  }
  for (const auto& demand : demands) {
    if (demand) job.backlog->demands.insert(*demand, &job);
  }
}

void setLoad(Job& job, const Load& load) {
  job.backlog->load.add(std::exchange(job.load, load), -1);
  job.backlog->load.add(load, 1);
}

/// Removes from `hopelessDemands` each demand that this node might now meet by displacing tasks.
void reviveDemands(const Node& node) {
  std::erase_if(node.pool->hopelessDemands, [&](const auto& entry) {
    const auto& [demand, priority] = entry;
    int room = freeSlots(node);
    for (const Task* task : node.tasks) {
      if (mayDisplace(demand, priority, *task)) room += task->spec.slots;
    }
    return room >= demand.slots && (node.tier == Tier::dedicated || !demand.refusesSpot);
  });
}

}  // namespace

void offerSlots(Account& account, Node& node) {
  Pool& pool = *node.pool;
  if (node.vacancy) pool.vacancies.erase(node.vacancy->kind(), *node.vacancy);
  node.vacancy.reset();
  // Even losing a node can let tasks start, if they waited behind a multi-instance task that needed
  // it.
  account.poolsToPlace.try_emplace(pool.serial, &pool);
  const int free = freeSlots(node);
  assert(free >= 0 && node.tasks.empty() == (node.usedSlots == 0));
  if (!takesTasks(node)) return;
  reviveDemands(node);
  if (free == 0) return;
  const bool packs = pool.configuration.pack;
  node.vacancy = {
      packs ? free : -free, packs ? 0 : node.tasksPlaced, node.ordinal, &node, node.tier,
      node.barredJobs};
  pool.vacancies.insert(node.vacancy->kind(), *node.vacancy);
}

void offerTasks(Account& account, Job& job) {
  if (job.backlog == nullptr) return;
  const Pool* pool = stirPool(account, job);
  const bool waits = canStartTask(job);
  const bool isBusy =
      std::ssize(job.placed) > (job.manager != nullptr && job.manager->placed() ? 1 : 0);
  setMember(job.backlog->waiting, job, waits);
  setMember(job.backlog->busy, job, isBusy);
  setMember(job.backlog->preemptible, job, isBusy && job.spec.allowPreemption);
  setMember(job.backlog->restartingManagers, job,
            waits && managerWaits(job) && isRestartingManager(*job.manager));
  setLoad(job, loadOf(job));
  setDemands(job, waits && pool != nullptr ? demandsOf(*pool, job) : Demands{});
}

void offerBacklog(Account& account, const Pool& pool) {
  const auto backlog = account.backlogs.find(pool.id);
  if (backlog == account.backlogs.end()) return;
  for (Job* job : backlog->second.jobs) offerTasks(account, *job);
}

void setTurn(Account& account, Job& job, std::uint64_t turn) {
  Backlog& backlog = *job.backlog;
  account.touch(Part::jobProgress, "", job.id);
  if (turn != 0) backlog.hasTurns = true;
  if (backlog.jobs.size() == 1) {
    job.turn = turn;
    return;
  }
  const Demands demands = job.demands;
  setDemands(job, {});
  auto entry = backlog.waiting.extract(&job);
  job.turn = turn;
  if (entry) backlog.waiting.insert(std::move(entry));
  setDemands(job, demands);
}

void enlistJob(Account& account, Job& job) {
  job.backlog = &account.backlogs[job.poolId];
  job.backlog->jobs.insert(&job);
  if (job.turn != 0) job.backlog->hasTurns = true;
  offerTasks(account, job);
}

void delistJob(Account& account, Job& job) {
  if (job.backlog == nullptr) return;
  setLoad(job, {});
  setDemands(job, {});
  Backlog* backlog = std::exchange(job.backlog, nullptr);
  // The job may come back with a lower priority or allow pre-emption, so its tasks may become
  // displaceable.
  if (Pool* pool = stirPool(account, job); pool != nullptr && !job.placed.empty()) {
    pool->hopelessDemands.clear();
  }
  backlog->waiting.erase(&job);
  for (auto* jobs :
       {&backlog->jobs, &backlog->busy, &backlog->preemptible, &backlog->restartingManagers}) {
    jobs->erase(&job);
  }
  if (backlog->jobs.empty()) account.backlogs.erase(job.poolId);
}

}  // namespace batchite::scheduler
