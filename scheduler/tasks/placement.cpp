#include "scheduler/tasks/placement.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <ranges>
#include <string_view>
#include <utility>
#include <vector>

#include "scheduler/pools/arrivals.hpp"
#include "scheduler/pools/metrics.hpp"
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
  auto vacancy = pool.configuration.pack ? pool.vacancies.lower_bound({.rank = needed})
                                         : pool.vacancies.begin();
  for (; vacancy != pool.vacancies.end() && freeSlots(*vacancy->node) >= needed; ++vacancy) {
    if (suits(*vacancy->node, task)) return vacancy->node;
  }
  return nullptr;
}

bool mayDisplace(const Task& task, const Task& victim) {
  const JobSpec& ours = task.job->spec;
  const JobSpec& theirs = victim.job->spec;
  if (isManager(victim)) return false;
  return (theirs.allowPreemption && theirs.priority < ours.priority) ||
         (isRestartingManager(task) && theirs.priority <= ours.priority);
}

/// Requeues tasks on the node, newest first, if that makes room for `task`.
bool makeRoom(Account& account, Node& node, const Task& task) {
  if (!suits(node, task)) return false;
  int missing = slotsNeeded(*node.pool, task) - freeSlots(node);
  std::vector<Task*> victims;
  for (Task* victim : std::views::reverse(node.tasks)) {
    if (missing <= 0 || !mayDisplace(task, *victim)) continue;
    victims.push_back(victim);
    missing -= victim->spec.slots;
  }
  if (missing > 0) return false;
  evictTasks(account, victims, Deallocation::requeue);
  return true;
}

Node* displaceTasks(Account& account, Pool& pool, Backlog& backlog, const Task& task) {
  if (!fitsOneNode(pool, task)) return nullptr;
  const auto& jobs = isRestartingManager(task) ? backlog.jobs : backlog.preemptible;
  for (Job* job : std::views::reverse(jobs)) {
    if (job->spec.priority > task.job->spec.priority ||
        (job->spec.priority == task.job->spec.priority && !isRestartingManager(task))) {
      break;
    }
    for (const auto& [serial, victim] : std::views::reverse(job->placed)) {
      Node* node = victim->disk->node;
      if (makeRoom(account, *node, task)) return node;
    }
  }
  return nullptr;
}

enum class Outcome : std::uint8_t { placed, noRoom, holdNodes };

/// Takes all the nodes at once or none, so that two such tasks cannot each hold half. While the
/// pool has enough that are only busy, nothing behind the task may take those that come free.
Outcome placeOnSeveralNodes(Account& account, Pool& pool, Task& task) {
  if (!takesMultiInstanceTasks(pool) || !fitsOneNode(pool, task)) return Outcome::noRoom;
  const auto wanted = static_cast<std::size_t>(task.spec.details->instances);
  std::vector<Node*> nodes;
  for (const Vacancy& vacancy : pool.vacancies) {
    if (nodes.size() == wanted) break;
    if (suits(*vacancy.node, task)) nodes.push_back(vacancy.node);
  }
  if (nodes.size() == wanted) {
    assignTask(account, task, nodes);
    return Outcome::placed;
  }
  return canGatherNodes(pool, task) ? Outcome::holdNodes : Outcome::noRoom;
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
  if (!canStartTask(job)) return Outcome::noRoom;
  for (Task* task : candidatesOf(job)) {
    const Outcome outcome = placeTask(account, pool, backlog, *task);
    if (outcome != Outcome::noRoom) return outcome;
  }
  return Outcome::noRoom;
}

/// False if neither this waiting job nor any behind it can start a task.
bool mayHaveRoom(const Pool& pool, const Backlog& backlog, const Job& job) {
  if (!pool.vacancies.empty()) {
    const Vacancy& widest =
        pool.configuration.pack ? *pool.vacancies.rbegin() : *pool.vacancies.begin();
    const int needed = std::min(*backlog.fewestSlots.begin(), pool.configuration.slotsPerNode);
    if (freeSlots(*widest.node) >= needed) return true;
  }
  return !backlog.restartingManagers.empty() ||
         (!backlog.preemptible.empty() &&
          (*backlog.preemptible.rbegin())->spec.priority < job.spec.priority);
}

std::size_t placeInPool(Account& account, Pool& pool, Backlog& backlog, std::size_t most) {
  const bool takesTurns = !pool.configuration.oldestJobFirst;
  // A job may still have a turn from another pool, or from before this pool's policy changed.
  if (!takesTurns && std::exchange(backlog.hasTurns, false)) {
    for (Job* job : backlog.jobs) setTurn(account, *job, 0);
  }
  std::size_t placed = 0;
  for (auto next = backlog.waiting.begin(); next != backlog.waiting.end() && placed < most;) {
    Job* job = *next;
    if (!mayHaveRoom(pool, backlog, *job)) break;
    const QueuePlace place = queuePlaceOf(job);
    const Outcome outcome = placeNextTask(account, pool, backlog, *job);
    if (outcome == Outcome::holdNodes) break;
    if (outcome == Outcome::placed) {
      ++placed;
      if (takesTurns) setTurn(account, *job, ++account.turnsTaken);
    }
    // Placing a task moves jobs in and out of the set.
    next = outcome == Outcome::placed ? backlog.waiting.lower_bound(place)
                                      : backlog.waiting.upper_bound(place);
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
      pool.hurries = {};
    }
  }
  return placed;
}

}  // namespace batchite::scheduler
