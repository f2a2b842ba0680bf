#include "scheduler/tasks/placement.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <ranges>
#include <string_view>
#include <utility>
#include <vector>

#include "scheduler/pools/arrivals.hpp"
#include "scheduler/pools/metrics.hpp"
#include "scheduler/prefetch.hpp"
#include "scheduler/tasks/attempts.hpp"
#include "scheduler/tasks/eligibility.hpp"
#include "scheduler/tasks/offers.hpp"

namespace batchite::scheduler {
namespace {

constexpr std::string_view affinityPrefix = "TVM:";

Node* findVacantNode(Pool& pool, const Task& task) {
  const int needed = slotsNeeded(pool, task);
  if (std::string_view wanted = task.spec.details->affinityId; !wanted.empty()) {
    if (startsWithNoCase(wanted, affinityPrefix)) wanted.remove_prefix(affinityPrefix.size());
    const auto node = pool.nodes.find(wanted);
    if (node != pool.nodes.end() && freeSlots(node->second) >= needed &&
        suits(node->second, task)) {
      return &node->second;
    }
  }
  const auto& vacancies = pool.vacancies.heads();
  auto vacancy =
      pool.configuration.pack ? vacancies.lower_bound(Vacancy{.rank = needed}) : vacancies.begin();
  for (; vacancy != vacancies.end() && freeSlots(*vacancy->node) >= needed; ++vacancy) {
    if (!suits(*vacancy->node, task)) continue;
    prefetchVacanciesAfter(pool, *vacancy);
    return vacancy->node;
  }
  return nullptr;
}

/// Requeues tasks on the node, newest first, if that makes room for `task`.
bool makeRoom(Account& account, Node& node, const Task& task) {
  if (!suits(node, task)) return false;
  const Demand demand = demandOf(*node.pool, task);
  int missing = demand.slots - freeSlots(node);
  std::vector<Task*> victims;
  for (Task* victim : std::views::reverse(node.tasks)) {
    if (missing <= 0 || !mayDisplace(demand, task.job->spec.priority, *victim)) continue;
    victims.push_back(victim);
    missing -= victim->spec.slots;
  }
  if (missing > 0) return false;
  evictTasks(account, victims, Deallocation::requeue);
  return true;
}

Node* displaceTasks(Account& account, Pool& pool, Backlog& backlog, const Task& task) {
  const Demand demand = demandOf(pool, task);
  const int priority = task.job->spec.priority;
  const auto hopeless = pool.hopelessDemands.find(demand);
  if (hopeless != pool.hopelessDemands.end() && priority <= hopeless->second) return nullptr;
  for (Job* job :
       std::views::reverse(demand.displacesEquals ? backlog.busy : backlog.preemptible)) {
    if (job->spec.priority > priority ||
        (job->spec.priority == priority && !demand.displacesEquals)) {
      break;
    }
    for (const auto& [serial, victim] : std::views::reverse(job->placed)) {
      Node* node = victim->disk->node;
      if (makeRoom(account, *node, task)) return node;
    }
  }
  pool.hopelessDemands[demand] = priority;
  return nullptr;
}

enum class Outcome : std::uint8_t { placed, noRoom, holdNodes };

/// Takes all the nodes at once or none, so that two such tasks cannot each hold half. While the
/// pool has enough that are only busy, nothing behind the task may take those that come free.
Outcome placeOnSeveralNodes(Account& account, Pool& pool, Task& task) {
  const int wanted = task.spec.details->instances;
  if (pool.nodesIn(NodeState::idle) + pool.nodesIn(NodeState::running) < wanted)
    return Outcome::noRoom;
  std::vector<Node*> nodes;
  for (const auto& [kind, line] : pool.vacancies.byKind()) {
    if (!suits(*line.begin()->node, task)) continue;
    std::transform(line.begin(),
                   std::next(line.begin(), std::min<std::ptrdiff_t>(wanted, std::ssize(line))),
                   std::back_inserter(nodes), [](const Vacancy& vacancy) { return vacancy.node; });
  }
  if (std::ssize(nodes) < wanted)
    return canGatherNodes(pool, task) ? Outcome::holdNodes : Outcome::noRoom;
  std::ranges::sort(
      nodes, [](const Node* one, const Node* other) { return *one->vacancy < *other->vacancy; });
  nodes.resize(wanted);
  assignTask(account, task, nodes);
  return Outcome::placed;
}

Outcome placeTask(Account& account, Pool& pool, Backlog& backlog, Task& task) {
  if (task.spec.details->instances > 1) return placeOnSeveralNodes(account, pool, task);
  Node* node = findVacantNode(pool, task);
  if (node == nullptr) node = displaceTasks(account, pool, backlog, task);
  if (node == nullptr) return Outcome::noRoom;
  assignTask(account, task, {node});
  return Outcome::placed;
}

Outcome placeNextTask(Account& account, Pool& pool, Backlog& backlog, const Job& job) {
  for (Task* task : candidatesOf(pool, job)) {
    const Outcome outcome = placeTask(account, pool, backlog, *task);
    if (outcome != Outcome::noRoom) return outcome;
  }
  return Outcome::noRoom;
}

/// False if neither this waiting job nor any behind it can start a task.
bool mayHaveRoom(const Pool& pool, const Backlog& backlog, const Job& job) {
  if (const auto& vacancies = pool.vacancies.heads(); !vacancies.empty()) {
    const Vacancy& widest = pool.configuration.pack ? *vacancies.rbegin() : *vacancies.begin();
    if (freeSlots(*widest.node) >= backlog.demands.byKind().begin()->first.slots) return true;
  }
  return !backlog.restartingManagers.empty() ||
         (!backlog.preemptible.empty() &&
          (*backlog.preemptible.rbegin())->spec.priority < job.spec.priority);
}

/// Places one task if it can, and returns its job. Only the first job with each demand is tried,
/// because if that finds no room, the others with the same demand would not either.
Job* placeFirstThatFits(Account& account, Pool& pool, Backlog& backlog) {
  for (Job* job : backlog.demands.heads()) {
    if (!mayHaveRoom(pool, backlog, *job)) break;
    const Outcome outcome = placeNextTask(account, pool, backlog, *job);
    if (outcome == Outcome::placed) return job;
    if (outcome == Outcome::holdNodes) break;
  }
  return nullptr;
}

std::size_t placeInPool(Account& account, Pool& pool, Backlog& backlog, std::size_t most) {
  const bool takesTurns = !pool.configuration.oldestJobFirst;
  // A job may still have a turn from another pool, or from before this pool's policy changed.
  if (!takesTurns && std::exchange(backlog.hasTurns, false)) {
    for (Job* job : backlog.jobs) setTurn(account, *job, 0);
  }
  std::size_t placed = 0;
  for (; placed < most; ++placed) {
    Job* job = placeFirstThatFits(account, pool, backlog);
    if (job == nullptr) break;
    if (takesTurns) setTurn(account, *job, ++account.turnsTaken);
  }
  return placed;
}

}  // namespace

std::size_t placeTasks(Account& account, std::size_t most) {
  std::size_t placed = 0;
  // Placing a task puts its pool back on the list, so one that is cut short is not forgotten.
  while (!account.poolsToPlace.empty() && placed < most) {
    Pool& pool = *account.poolsToPlace.extract(account.poolsToPlace.begin()).mapped();
    const auto backlog = account.backlogs.find(pool.id);
    if (backlog != account.backlogs.end()) {
      placed += placeInPool(account, pool, backlog->second, most - placed);
    }
    if (placed >= most) break;
    noteActivity(account, pool);
    if (backlog != account.backlogs.end() && !backlog->second.waiting.empty()) {
      endNeededTransitions(account, pool);
    } else {
      setHurries(account, pool, {});
    }
  }
  account.isPlacing = !account.poolsToPlace.empty();
  return placed;
}

}  // namespace batchite::scheduler
