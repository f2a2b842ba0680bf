#include <algorithm>
#include <functional>
#include <tuple>

#include "tests/scheduler/checkers.hpp"

namespace batchite::scheduler::testing {
namespace {

bool works(const Node& node) {
  return (node.state == NodeState::idle || node.state == NodeState::running) &&
         node.schedulingEnabled;
}

bool manages(const Task* task) {
  return task == task->job->manager;
}

bool wantsWholeNode(const Task* task) {
  return manages(task) && task->job->spec.manager->runExclusive;
}

int roomOn(const Node& node) {
  if (!works(node) || std::ranges::any_of(node.tasks, wantsWholeNode)) return 0;
  return node.pool->configuration.slotsPerNode - node.usedSlots;
}

/// The tasks that the job may start now, oldest first.
std::vector<const Task*> startable(const Job& job) {
  std::vector<const Task*> tasks;
  const int limit = job.spec.maxParallelTasks;
  if (job.life.state != JobState::active || (limit >= 0 && job.counts.running >= limit)) return {};
  for (const auto& [id, task] : job.tasks) {
    if (task.wait != Wait::slots) continue;
    if (manages(&task)) return {&task};
    tasks.push_back(&task);
  }
  std::ranges::sort(tasks, {}, &Task::serial);
  return tasks;
}

bool isBarred(const Job& job, const Node& node) {
  const auto found = job.nodes.find(node.id);
  return found != job.nodes.end() && job.spec.preparation->waitForSuccess &&
         found->second.disk == node.disk && found->second.preparation.failed() &&
         !found->second.prepareAgain;
}

bool restarts(const Task* task) {
  return manages(task) && task->requeues + task->execution.retries > 0;
}

/// Returns how many items there are.
template <class Kind, class Item, class Order>
std::size_t checkHeads(const Lines<Kind, Item, Order>& lines) {
  std::multiset<Item, Order> heads;
  std::size_t items = 0;
  for (const auto& [kind, line] : lines.byKind()) {
    expect(!line.empty() && std::ranges::is_sorted(line, Order()), "a line is in order");
    heads.insert(*line.begin());
    items += line.size();
  }
  const auto same = [](const Item& one, const Item& other) {
    return !Order()(one, other) && !Order()(other, one);
  };
  expect(std::ranges::equal(heads, lines.heads(), same), "the heads of lines equal a recount");
  return items;
}

void checkNode(const Node& node) {
  int slots = 0;
  for (const Task* task : node.tasks) {
    slots += task->spec.slots;
    expect(task->placed() && std::ranges::count(task->nodes(), &node) == 1,
           "a node's tasks are placed on it", node.id);
    expect(!wantsWholeNode(task) || node.tasks.size() == 1, "an exclusive manager is alone",
           node.id);
  }
  expect(slots == node.usedSlots, "a node's slots equal a recount", node.id);
  expect(slots <= node.pool->configuration.slotsPerNode, "no slot is taken twice", node.id);
  expect(node.disk->node == &node, "a node has a disk", node.id);
  expect(node.online || (node.tasks.empty() && !node.draining), "a halted node is empty", node.id);
  expect(node.draining || (node.state == NodeState::running) == !node.tasks.empty(),
         "a node is running if it has tasks", node.id);
  expect(node.vacancy.has_value() == (roomOn(node) > 0), "a node with room is listed", node.id);
  if (node.vacancy) {
    const Vacancy& vacancy = *node.vacancy;
    const auto& line = node.pool->vacancies.byKind().at(vacancy.kind());
    expect(vacancy.node == &node && std::abs(vacancy.rank) == roomOn(node) &&
               vacancy.barredJobs == node.barredJobs && line.find(vacancy) != line.end(),
           "a vacancy is up to date", node.id);
  }
  std::size_t barred = 0;
  for (const auto& [serial, job] : node.preparedJobs) {
    if (job->live() && isBarred(*job, node)) barred ^= std::hash<std::string>()(job->id);
  }
  expect(barred == node.barredJobs, "a node's barred jobs equal a recount", node.id);
  expect(node.pool->nodesByOrdinal.at(node.ordinal) == &node, "a node is at its ordinal", node.id);
}

void checkPool(const Pool& pool) {
  ByTier<NodeCounts> counts;
  std::set<int> ordinals = pool.freedOrdinals;
  std::size_t vacancies = 0;
  int slots = 0;
  for (const auto& [id, node] : pool.nodes) {
    checkNode(node);
    ++counts[node.tier][node.state];
    ++counts[node.tier].total;
    slots += node.usedSlots;
    if (node.vacancy) ++vacancies;
    expect(ordinals.insert(node.ordinal).second, "no address is given twice", id);
  }
  for (const Tier tier : tiers) {
    expect(counts[tier].byState == pool.counts[tier].byState &&
               counts[tier].total == pool.counts[tier].total,
           "node counts equal a recount", pool.id);
  }
  expect(slots == pool.usedSlots && vacancies == checkHeads(pool.vacancies),
         "a pool's slots equal a recount", pool.id);
  if (pool.allocation == AllocationState::steady) {
    expect(pool.nodesIn(NodeState::leavingPool) == 0, "no node leaves a steady pool", pool.id);
    expect(pool.current() == pool.target || !pool.resizeErrors.empty() ||
               pool.state == PoolState::deleting,
           "a steady pool is at its target or says why not", pool.id);
    expect(pool.resizeTimeout == pool.ownResizeTimeout, "a steady pool shows its own time-out",
           pool.id);
  }
}

void recount(TaskCounts& counts, const Task& task, int weight) {
  if (task.life.state == TaskState::active) counts.active += weight;
  if (task.placed()) counts.running += weight;
  if (task.execution.end) (task.execution.failure ? counts.failed : counts.succeeded) += weight;
  if (task.wait == Wait::pickup) counts.awaitingPickup += weight;
  if (task.wait == Wait::dependency || task.wait == Wait::expired) counts.blocked += weight;
}

void checkTask(const Account& account, const Task& task) {
  const std::string& id = task.spec.id;
  const TaskState state = task.life.state;
  expect((state == TaskState::active) == (task.wait != Wait::none), "an active task waits", id);
  expect((state == TaskState::running) == account.runs.contains(task.run), "a task has a run", id);
  if (task.wait == Wait::dependency) expect(task.blockedOn->second == &task, "it is entered", id);
  if (!task.placed()) return;
  expect(std::ssize(task.nodes()) == task.spec.details->instances, "a task has all its nodes", id);
  for (const Node* node : task.nodes()) {
    expect(node != nullptr && std::ranges::count(node->tasks, &task) == 1 &&
               node->pool->id == task.job->poolId,
           "a placed task is on nodes of its job's pool", id);
  }
}

void checkJob(const Account& account, const Job& job) {
  TaskCounts counts;
  TaskCounts slots;
  TaskQueue placed;
  std::map<std::pair<int, int>, TaskQueue> ready;
  for (const auto& [id, task] : job.tasks) {
    checkTask(account, task);
    recount(counts, task, 1);
    recount(slots, task, task.spec.slots);
    auto* entry = const_cast<Task*>(&task);
    if (task.placed()) placed.emplace(task.serial, entry);
    if (task.wait == Wait::slots && !manages(&task)) {
      ready[{task.spec.slots, task.spec.details->instances}].emplace(task.serial, entry);
    }
  }
  expect(counts == job.counts && slots == job.slotCounts, "task counts equal a recount", job.id);
  const auto expired = std::ranges::count_if(
      job.tasks, [](const auto& entry) { return entry.second.wait == Wait::expired; });
  expect(placed == job.placed && ready == job.ready &&
             std::ssize(job.dependents) + expired == counts.blocked,
         "queues equal a recount", job.id);
  expect(placed.empty() || job.life.state <= JobState::disabling, "a stopped job is idle", job.id);
  const auto releases = std::ranges::count_if(
      job.nodes, [](const auto& entry) { return entry.second.releasePending; });
  expect(releases == job.pendingReleases, "pending releases equal a recount", job.id);
  expect(job.live() == (job.backlog != nullptr), "a live job is in a backlog", job.id);
}

/// Enters the job as its pool's backlog should have it.
void addDemands(Backlog& backlog, const Pool& pool, Job& job) {
  const PoolConfiguration& shape = pool.configuration;
  std::size_t barred = 0;
  for (const auto& [id, entry] : job.nodes) {
    if (entry.disk->node != nullptr && isBarred(job, *entry.disk->node))
      barred ^= std::hash<std::string>()(id);
  }
  std::map<bool, std::set<Demand>> byIfSeveral;
  for (const Task* task : startable(job)) {
    const int nodes = task->spec.details->instances;
    const int slots = std::max(task->spec.slots, wantsWholeNode(task) ? shape.slotsPerNode : 1);
    if (slots > shape.slotsPerNode ||
        (nodes > 1 && (!shape.interNodeCommunication || shape.slotsPerNode > 1)))
      continue;
    byIfSeveral[nodes > 1].insert({slots, nodes,
                                   manages(task) && !job.spec.manager->allowLowPriorityNode,
                                   restarts(task), barred});
  }
  for (const auto& [several, demands] : byIfSeveral) backlog.demands.insert(*demands.begin(), &job);
}

void checkBacklogs(const Account& account) {
  ById<Backlog> backlogs;
  for (const auto& [id, job] : account.jobs) {
    if (!job.live()) continue;
    Backlog& backlog = backlogs[job.poolId];
    auto* entry = const_cast<Job*>(&job);
    backlog.jobs.insert(entry);
    if (std::ranges::any_of(job.placed,
                            [](const auto& placed) { return !manages(placed.second); })) {
      backlog.busy.insert(entry);
      if (job.spec.allowPreemption) backlog.preemptible.insert(entry);
    }
    const bool active = job.life.state == JobState::active;
    backlog.load.add({active ? job.counts.active - job.counts.blocked : 0, job.counts.running,
                      job.counts.succeeded, job.counts.failed},
                     1);
    const std::vector<const Task*> tasks = startable(job);
    if (tasks.empty()) continue;
    backlog.waiting.insert(entry);
    if (restarts(tasks[0])) backlog.restartingManagers.insert(entry);
    if (account.pools.contains(job.poolId))
      addDemands(backlog, account.pools.at(job.poolId), *entry);
  }
  const auto parts = [](const auto& entry) {
    const Backlog& backlog = entry.second;
    return std::tie(backlog.jobs, backlog.waiting, backlog.preemptible, backlog.restartingManagers,
                    backlog.busy, backlog.load);
  };
  expect(std::ranges::equal(backlogs, account.backlogs, {}, parts, parts),
         "backlogs equal a recount");
  for (const auto& [id, backlog] : account.backlogs) {
    checkHeads(backlog.demands);
    expect(
        !account.pools.contains(id) || backlog.demands.byKind() == backlogs.at(id).demands.byKind(),
        "demands equal a recount", id);
  }
}

void checkFault(const Account& account, const Fault& fault) {
  std::int64_t claims = 0;
  for (const auto& [id, run] : account.runs)
    claims += std::ranges::count(run.uploadFaults, fault.id, &UploadFault::id);
  std::int64_t cores = 0;
  for (const auto& [id, pool] : account.pools) {
    if (matchesGlob(fault.spec.pool, id) &&
        matchesGlob(fault.spec.vmSize, pool.configuration.size.name))
      cores += std::ssize(pool.nodes) * pool.configuration.size.cores;
  }
  expect(claims == fault.claims && cores == fault.coresTaken.value_or(cores),
         "a fault's counts equal a recount");
}

void checkTotals(const Account& account) {
  std::map<const Disk*, int> retained;
  std::int64_t runs = 0;
  int open = 0;
  for (const auto& [id, job] : account.jobs) {
    if (!job.ended && job.schedule == nullptr) ++open;
    if (!job.ended && job.schedule != nullptr) {
      expect(job.schedule->currentJob == &job, "a schedule has one job at a time", id);
    }
    for (const auto& [taskId, task] : job.tasks) {
      if (task.execution.start && task.execution.end && !task.cleanedUp)
        ++retained[task.disk.get()];
      if (task.run != 0) ++runs;
      runs += std::ranges::count_if(task.extras->subtasks, &Subtask::running);
    }
    for (const auto& [nodeId, entry] : job.nodes) {
      if (entry.preparation.running()) ++runs;
      if (entry.release && entry.release->running()) ++runs;
    }
  }
  for (const auto& [id, schedule] : account.schedules) open += schedule.ended ? 0 : 1;
  for (const auto& [id, fault] : account.faults) checkFault(account, fault);
  ByTier<int> cores;
  for (const auto& [poolId, pool] : account.pools) {
    for (const auto& [id, node] : pool.nodes) {
      cores[node.tier] += pool.configuration.size.cores;
      if (node.startRun && node.startRun->running()) ++runs;
      expect(node.disk->retainedTasks == retained[node.disk.get()], "retained tasks add up", id);
    }
  }
  const Quota& quota = account.settings.quota;
  expect(runs == std::ssize(account.runs), "every run has an owner");
  expect(open == account.activeJobsAndSchedules && cores == account.coresInUse,
         "the use of quotas equals a recount");
  expect(open <= quota.activeJobs && std::ssize(account.pools) <= quota.pools &&
             cores.dedicated <= quota.dedicatedCores && cores.lowPriority <= quota.lowPriorityCores,
         "quotas hold");
}

bool mayRunOn(const Task& task, const Node& node) {
  const Job& job = *task.job;
  if (manages(&task) && node.tier == Tier::lowPriority && !job.spec.manager->allowLowPriorityNode) {
    return false;
  }
  return works(node) && !isBarred(job, node);
}

/// Were the task to push off all that it may. A task on several nodes is found by its first.
int roomToMake(const Task* task, const Node& node) {
  const int priority = task->job->spec.priority;
  int room = roomOn(node);
  for (const Task* other : node.tasks) {
    const JobSpec& theirs = other->job->spec;
    const bool yields = (theirs.allowPreemption && theirs.priority < priority) ||
                        (restarts(task) && theirs.priority <= priority);
    if (yields && !manages(other) && other->disk->node == &node) room += other->spec.slots;
  }
  return room;
}

bool awaitsUnobserved(const Pool& pool) {
  const bool grows =
      pool.resizeDeadline.isSet() && pool.target.dedicated > pool.current().dedicated;
  return (grows && pool.allocating.place().yields) ||
         std::ranges::any_of(pool.nodes, [](const auto& entry) {
           const Node& node = entry.second;
           return node.timer.place().yields && node.state < NodeState::deallocating;
         });
}

void checkNothingFitsIn(const Pool& pool, const Backlog& backlog) {
  const PoolConfiguration& shape = pool.configuration;
  std::vector<const Job*> jobs(backlog.jobs.begin(), backlog.jobs.end());
  std::ranges::sort(jobs, QueueOrder());
  for (const Job* job : jobs) {
    expect(job->turn == 0 || !shape.oldestJobFirst || pool.vacancies.empty(),
           "a pool that goes by age has no turns", job->id);
    for (const Task* task : startable(*job)) {
      const int instances = task->spec.details->instances;
      if (instances > 1 && (!shape.interNodeCommunication || shape.slotsPerNode > 1)) continue;
      const int slots = std::max(task->spec.slots, wantsWholeNode(task) ? shape.slotsPerNode : 1);
      int withRoom = 0;
      int comingFree = 0;
      for (const auto& [id, node] : pool.nodes) {
        if (!mayRunOn(*task, node) || slots > shape.slotsPerNode) continue;
        if ((instances > 1 ? roomOn(node) : roomToMake(task, node)) >= slots) ++withRoom;
        if (std::ranges::none_of(node.tasks, manages)) ++comingFree;
      }
      expect(!awaitsUnobserved(pool), "no task waits for an unobserved transition", task->spec.id);
      expect(withRoom < instances, "no task waits while there is room", task->spec.id);
      // Free nodes are rightly held for it.
      if (instances > 1 && comingFree >= instances) return;
    }
  }
}

}  // namespace

void checkBookkeeping(const Account& account) {
  for (const auto& [id, pool] : account.pools) checkPool(pool);
  for (const auto& [id, job] : account.jobs) checkJob(account, job);
  checkBacklogs(account);
  checkTotals(account);
}

void checkNothingFits(const Account& account) {
  for (const auto& [id, backlog] : account.backlogs) {
    const auto pool = account.pools.find(id);
    if (pool != account.pools.end()) checkNothingFitsIn(pool->second, backlog);
  }
}

}  // namespace batchite::scheduler::testing
