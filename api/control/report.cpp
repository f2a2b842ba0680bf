#include "api/control/report.hpp"

#include <algorithm>
#include <cmath>
#include <vector>

#include <nlohmann/json.hpp>

#include "api/control/call.hpp"
#include "api/control/prices.hpp"
#include "scheduler/pools/metrics.hpp"

namespace batchite::api {
namespace {

using nlohmann::json;
using scheduler::Account;
using scheduler::Activity;
using scheduler::Pool;

/// To six decimals, which hides the noise of long sums.
double tidied(double number) {
  return number > 0 ? std::round(number * 1e6) / 1e6 : 0;
}

double inSeconds(Duration duration) {
  return tidied(std::chrono::duration<double>(duration).count());
}

template <class Record>
const Record* findById(const ById<Record>& records, const std::string& id) {
  const auto found = records.find(id);
  return found == records.end() ? nullptr : &found->second;
}

/// `pool` is null if it has been deleted. Then only what its history shows is reported.
json poolSettings(const Pool* pool, const scheduler::UsageHistory* usage, int slotsPerNode) {
  json settings{{"slotsPerNode", slotsPerNode}};
  if (usage != nullptr) settings["vmSize"] = usage->size().name;
  if (pool == nullptr) return settings;
  settings["vmSize"] = pool->configuration.size.name;
  if (pool->autoScaler) {
    settings["formula"] = pool->autoScaler->settings.formula;
    settings["evaluationInterval"] = formatDuration(pool->autoScaler->settings.interval);
  } else {
    settings["dedicatedNodes"] = pool->target.dedicated;
    settings["spotNodes"] = pool->target.lowPriority;
  }
  return settings;
}

scheduler::ByTier<double> nodeHoursOf(const Account& account,
                                      const scheduler::UsageHistory* usage) {
  if (usage == nullptr) return {};
  const auto coreHours = usage->coreHours(account.created, account.now());
  return {coreHours.dedicated / usage->size().cores, coreHours.lowPriority / usage->size().cores};
}

struct OpenWork {
  std::int64_t tasks = 0;
  double slotHours = 0;  ///< Of the attempts that are running.
};

OpenWork openWork(const Account& account, const std::string& poolId) {
  OpenWork work;
  if (const scheduler::Backlog* backlog = findById(account.backlogs, poolId)) {
    for (const scheduler::Job* job : backlog->jobs) {
      work.tasks += job->counts.active + job->counts.running;
      for (const auto& [serial, task] : job->placed) {
        if (task->life.state != scheduler::TaskState::running) continue;
        work.slotHours += slotHoursOfAttempt(*task, account.now());
      }
    }
  }
  return work;
}

json queueWaits(const Activity& activity) {
  if (!activity.firstTaskReady) return {};
  return {{"p50", inSeconds(activity.queueWait(50))},
          {"p90", inSeconds(activity.queueWait(90))},
          {"p99", inSeconds(activity.queueWait(99))},
          {"max", inSeconds(activity.queueWait(100))}};
}

json timelineOf(const Account& account, const Pool* pool, const Activity& activity, Time start) {
  std::vector<Activity::Point> points = activity.points();
  if (pool != nullptr) points.push_back(currentPoint(account, *pool));
  json rows = json::array();
  for (const Activity::Point& point : points) {
    const double second = inSeconds(point.time - start);
    if (!rows.empty() && rows.back().front() == second) rows.erase(rows.size() - 1);
    rows.push_back({second, point.waitingTasks + point.runningTasks, point.runningTasks,
                    point.targetNodes, point.nodes, point.usableNodes});
  }
  return {{"columns",
           {"second", "pendingTasks", "runningTasks", "targetNodes", "nodes", "usableNodes"}},
          {"rows", std::move(rows)}};
}

void addCurrentErrors(json& result, const Pool& pool) {
  for (const scheduler::Problem& error : pool.resizeErrors) result["resizeErrors"][error.code] = 1;
  if (pool.autoScaler && pool.autoScaler->lastRun && pool.autoScaler->lastRun->evaluation.error) {
    result["formulaErrors"] = {{"count", 1},
                               {"last", pool.autoScaler->lastRun->evaluation.error->what()}};
  }
}

}  // namespace

json poolResult(const Account& account, const std::string& poolId, Time start,
                double savedSlotHours) {
  const Activity& activity = account.activity.at(poolId);
  const Pool* pool = findById(account.pools, poolId);
  const scheduler::UsageHistory* usage = findById(account.usage, poolId);
  const int slots = pool != nullptr ? pool->configuration.slotsPerNode : activity.slotsPerNode;
  const OpenWork open = openWork(account, poolId);
  const auto hours = nodeHoursOf(account, usage);
  const double allHours = hours.dedicated + hours.lowPriority;
  const double busyHours = (activity.busySlotHours + open.slotHours) / slots;
  const bool finished = open.tasks == 0 && activity.firstTaskReady && activity.lastTaskEnd;

  json result{
      {"name", poolId},
      {"pool", poolSettings(pool, usage, slots)},
      {"tasks",
       {{"succeeded", activity.succeeded},
        {"failed", activity.failed},
        {"unfinished", open.tasks}}},
      {"elapsedSeconds",
       finished ? json(inSeconds(*activity.lastTaskEnd - *activity.firstTaskReady)) : json()},
      {"queueWaitSeconds", queueWaits(activity)},
      {"nodeHours", {{"dedicated", tidied(hours.dedicated)}, {"spot", tidied(hours.lowPriority)}}},
      {"utilisation", allHours > 0 ? json(tidied(busyHours / allHours)) : json()},
      {"requeues", activity.requeues},
      {"lostNodeHours", tidied((activity.requeuedSlotHours - savedSlotHours) / slots)},
      {"resizeErrors", json::object()},
      {"formulaErrors", nullptr},
      {"timeline", timelineOf(account, pool, activity, start)}};
  if (pool != nullptr) addCurrentErrors(result, *pool);
  return result;
}

json liveRecord(const Account& account) {
  Time start = account.now();
  for (const auto& [id, activity] : account.activity) {
    if (!activity.points().empty()) start = std::min(start, activity.points().front().time);
  }
  json results = json::array();
  for (const auto& [id, activity] : account.activity) {
    results.push_back(poolResult(account, id, start));
    priceResult(results.back(), {});
  }
  return {{"format", recordFormat},
          {"source", "emulator"},
          {"startTime", formatTime(start)},
          {"seed", account.settings.seed},
          {"labels", json::object()},
          {"assumptions",
           {{"byUser",
             json::array({"Tasks took as long as they did on this machine, or as your rules said.",
                          "The timing of nodes and the faults are those that you set."})},
            {"byBatchite",
             json::array({"A node costs money from its allocation until it leaves, except while "
                          "pre-empted or deallocated. Disks, network and licences are left out.",
                          "All of a requeued attempt counts as lost."})}}},
          {"results", std::move(results)}};
}

void control::readReport(const Call& call) {
  const json record = liveRecord(call.host.account());
  call.reply(
      jsonAnswer(JsonWriter().raw(record.dump(-1, ' ', false, json::error_handler_t::replace))));
}

}  // namespace batchite::api
