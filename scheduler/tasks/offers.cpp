#include "scheduler/tasks/offers.hpp"

#include <cassert>
#include <cstdint>
#include <utility>

#include "scheduler/tasks/eligibility.hpp"

namespace batchite::scheduler {
namespace {

/// Has placement look at the job's pool again, if it exists, and notes the pool's load.
void stirPool(Account& account, const Job& job) {
  const auto pool = account.pools.find(job.poolId);
  if (pool == account.pools.end()) return;
  account.poolsToPlace.try_emplace(pool->second.serial, &pool->second);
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

int fewestSlotsOf(const Job& job) {
  if (!managerWaits(job)) return job.ready.begin()->first.first;
  return isExclusive(*job.manager) ? wholeNode : job.manager->spec.slots;
}

/// Replaces what the job adds to its backlog's totals.
void setShare(Job& job, const Load& load, int fewestSlots) {
  Backlog& backlog = *job.backlog;
  backlog.load.add(std::exchange(job.load, load), -1);
  backlog.load.add(load, 1);
  const int old = std::exchange(job.fewestSlots, fewestSlots);
  if (old == fewestSlots) return;
  if (old > 0) backlog.fewestSlots.erase(backlog.fewestSlots.find(old));
  if (fewestSlots > 0) backlog.fewestSlots.insert(fewestSlots);
}

}  // namespace

void offerSlots(Account& account, Node& node) {
  Pool& pool = *node.pool;
  if (node.vacancy) pool.vacancies.erase(*node.vacancy);
  node.vacancy.reset();
  // Even losing a node can let tasks start, if they waited behind a multi-instance task that needed
  // it.
  account.poolsToPlace.try_emplace(pool.serial, &pool);
  const int free = freeSlots(node);
  assert(free >= 0 && node.tasks.empty() == (node.usedSlots == 0));
  if (!takesTasks(node) || free == 0) return;
  const Vacancy vacancy = pool.configuration.pack
                              ? Vacancy{free, 0, node.ordinal, &node}
                              : Vacancy{-free, node.tasksPlaced, node.ordinal, &node};
  node.vacancy = pool.vacancies.insert(vacancy).first;
}

void offerTasks(Account& account, Job& job) {
  if (job.backlog == nullptr) return;
  const bool waits = canStartTask(job);
  setMember(job.backlog->waiting, job, waits);
  setMember(job.backlog->preemptible, job, job.spec.allowPreemption && !job.placed.empty());
  setMember(job.backlog->restartingManagers, job,
            waits && managerWaits(job) && isRestartingManager(*job.manager));
  setShare(job, loadOf(job), waits ? fewestSlotsOf(job) : 0);
  stirPool(account, job);
}

void setTurn(Account& account, Job& job, std::uint64_t turn) {
  Backlog& backlog = *job.backlog;
  auto entry = backlog.waiting.extract(&job);
  job.turn = turn;
  if (entry) backlog.waiting.insert(std::move(entry));
  if (turn != 0) backlog.hasTurns = true;
  account.touch(Part::job, "", job.id);
}

void enlistJob(Account& account, Job& job) {
  job.backlog = &account.backlogs[job.poolId];
  job.backlog->jobs.insert(&job);
  if (job.turn != 0) job.backlog->hasTurns = true;
  offerTasks(account, job);
}

void delistJob(Account& account, Job& job) {
  if (job.backlog == nullptr) return;
  setShare(job, {}, 0);
  Backlog* backlog = std::exchange(job.backlog, nullptr);
  stirPool(account, job);
  backlog->waiting.erase(&job);
  for (auto* jobs : {&backlog->jobs, &backlog->preemptible, &backlog->restartingManagers}) {
    jobs->erase(&job);
  }
  if (backlog->jobs.empty()) account.backlogs.erase(job.poolId);
}

}  // namespace batchite::scheduler
