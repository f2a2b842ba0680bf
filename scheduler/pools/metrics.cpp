#include "scheduler/pools/metrics.hpp"

#include <algorithm>

namespace batchite::scheduler {
namespace {

using autoscale::Metric;

Load loadOn(const Account& account, const Pool& pool) {
  const auto backlog = account.backlogs.find(pool.id);
  return backlog == account.backlogs.end() ? Load{} : backlog->second.load;
}

int usableNodes(const Pool& pool) {
  return pool.nodesIn(NodeState::idle) + pool.nodesIn(NodeState::running);
}

}  // namespace

autoscale::Readings readMetrics(const Account& account, const Pool& pool) {
  autoscale::Readings readings;
  const Load tasks = loadOn(account, pool);
  readings[Metric::activeTasks] = static_cast<double>(tasks.ready);
  readings[Metric::runningTasks] = static_cast<double>(tasks.running);
  readings[Metric::pendingTasks] = static_cast<double>(tasks.ready + tasks.running);
  readings[Metric::succeededTasks] = static_cast<double>(tasks.succeeded);
  readings[Metric::failedTasks] = static_cast<double>(tasks.failed);

  const auto nodes = static_cast<double>(pool.nodes.size());
  const int slotsPerNode = pool.configuration.slotsPerNode;
  readings[Metric::currentDedicatedNodes] = pool.current().dedicated;
  readings[Metric::currentLowPriorityNodes] = pool.current().lowPriority;
  readings[Metric::preemptedNodeCount] = pool.nodesIn(NodeState::preempted);
  readings[Metric::usableNodeCount] = usableNodes(pool);
  readings[Metric::sampleNodeCount] = nodes;
  readings[Metric::taskSlotsPerNode] = slotsPerNode;

  // A task is taken to use all of its slots' share of the node.
  const double load = pool.nodes.empty() ? 0 : pool.usedSlots / (nodes * slotsPerNode);
  // A fraction, and megabytes, despite the names: Azure's own examples take 0.7 to mean 70 %.
  readings[Metric::cpuPercent] = load;
  readings[Metric::memoryBytes] = load * pool.configuration.size.memoryGiB * 1024;
  readings[Metric::wallClockSeconds] =
      pool.usedSlots * std::chrono::duration<double>(autoscale::samplePeriod).count();

  for (const auto& [metric, value] : pool.setMetrics) readings[metric] = value;
  return readings;
}

Activity::Point currentPoint(const Account& account, const Pool& pool) {
  const Load tasks = loadOn(account, pool);
  return {.time = account.now(),
          .waitingTasks = tasks.ready,
          .runningTasks = tasks.running,
          .targetNodes = std::int64_t{pool.target.dedicated} + pool.target.lowPriority,
          .nodes = static_cast<int>(pool.nodes.size()),
          .usableNodes = usableNodes(pool)};
}

void noteActivity(Account& account, Pool& pool) {
  if (pool.nextPoint.isSet()) return;
  const Time due = std::max(pool.activity->nextPointDue(), account.now());
  account.timeline.schedule(pool.nextPoint, due - account.now());
}

void addActivityPoint(Account& account, Pool& pool, const Activity::Point& point) {
  Activity& activity = *pool.activity;
  account.changeSeries(Part::point, pool.id, activity.series(), [&] { activity.addPoint(point); });
  account.touch(Part::points, "", pool.id);
}

void addActivityPoint(Account& account, Pool& pool) {
  addActivityPoint(account, pool, currentPoint(account, pool));
}

}  // namespace batchite::scheduler
