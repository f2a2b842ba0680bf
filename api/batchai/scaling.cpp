#include "api/batchai/scaling.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "api/batchai/resources.hpp"
#include "scheduler/pools/autoscaler.hpp"
#include "scheduler/pools/resize.hpp"

namespace batchite::api::management::batchai {
namespace {

using scheduler::Deallocation;

constexpr Duration evaluationInterval = std::chrono::minutes(5);
/// Batch's `taskcompletion`. The other options have the same names in both services.
constexpr std::string_view waitForJobs = "waitforjobcompletion";

Bounds readBounds(const Json& body, const std::string& path) {
  Bounds bounds{.minimum = countAt(body, path + ".minimumNodeCount", 0)};
  bounds.maximum = countAt(body, path + ".maximumNodeCount", bounds.minimum);
  if (const std::string initial = path + ".initialNodeCount"; integerAt(body, initial)) {
    bounds.initial = countAt(body, initial, 0);
  }
  return bounds;
}

/// A formula counts tasks, and cannot see that one needs several nodes. So it is told what the
/// unfinished ones need beyond a node each. As they end, that errs only upwards, and is 0 at last.
std::string extraNodes(const scheduler::Account& account, const Cluster& cluster) {
  std::int64_t total = 0;
  int most = 0;
  if (const auto backlog = account.backlogs.find(cluster.poolId);
      backlog != account.backlogs.end()) {
    for (const scheduler::Job* job : backlog->second.jobs) {
      for (const auto& [id, task] : job->tasks) {
        if (task.life.state == scheduler::TaskState::completed) continue;
        total += task.spec.details->instances - 1;
        most = std::max(most, task.spec.details->instances - 1);
      }
    }
  }
  return total == 0 ? "" : fmt::format(" + min($PendingTasks * {}, {})", most, total);
}

std::string formulaFor(const scheduler::Account& account, const Cluster& cluster,
                       const Bounds& bounds) {
  std::string least = std::to_string(bounds.minimum);
  if (!cluster.scaleUpdated && bounds.initial > bounds.minimum) {
    least = fmt::format(R"(time() < time("{}") ? {} : {})",
                        formatTime(cluster.created + evaluationInterval), bounds.initial, least);
  }
  return fmt::format(
      "least = {};\n"
      "wanted = $PendingTasks{};\n"
      "$Target{}Nodes = min(max(wanted, least), {});\n"
      "$NodeDeallocationOption = taskcompletion;",
      least, extraNodes(account, cluster),
      cluster.tier == scheduler::Tier::dedicated ? "Dedicated" : "LowPriority", bounds.maximum);
}

}  // namespace

std::optional<ScaleSettings> readScaleSettings(const Json& body) {
  const std::string path = "properties.scaleSettings";
  if (objectAt(body, path).is_null()) return std::nullopt;
  const bool manual = !objectAt(body, path + ".manual").is_null();
  if (manual != objectAt(body, path + ".autoScale").is_null()) {
    throw invalidSetting(path, "Exactly one of manual and autoScale must be specified");
  }
  if (!manual) return ScaleSettings{.autoScale = readBounds(body, path + ".autoScale")};
  const std::string option =
      wordAt(body, path + ".manual.nodeDeallocationOption", {"requeue", "terminate", waitForJobs})
          .value_or("requeue");
  return ScaleSettings{.target = countAt(body, path + ".manual.targetNodeCount", 0),
                       .deallocation = scheduler::enumNamed<Deallocation>(option).value_or(
                           Deallocation::taskCompletion)};
}

Json describeScaleSettings(const ScaleSettings& settings) {
  if (const auto& bounds = settings.autoScale) {
    return {{"autoScale",
             {{"minimumNodeCount", bounds->minimum},
              {"maximumNodeCount", bounds->maximum},
              {"initialNodeCount", bounds->initial}}}};
  }
  const bool waits = settings.deallocation == Deallocation::taskCompletion;
  return {{"manual",
           {{"targetNodeCount", settings.target},
            {"nodeDeallocationOption",
             waits ? waitForJobs : scheduler::nameOf(settings.deallocation)}}}};
}

void applyScaleSettings(scheduler::Account& account, const Cluster& cluster) {
  scheduler::Pool& pool = account.pools.at(cluster.poolId);
  if (cluster.scale.autoScale) {
    std::string formula = formulaFor(account, cluster, *cluster.scale.autoScale);
    if (pool.autoScaler && pool.autoScaler->settings.formula == formula) return;
    scheduler::startAutoScaler(account, pool, {std::move(formula), evaluationInterval});
  } else {
    scheduler::disableAutoScale(account, pool);
    // Nodes that wait for their jobs before leaving fall under the new option.
    if (pool.nodesIn(scheduler::NodeState::leavingPool) > 0) scheduler::stopResize(account, pool);
    pool.target[cluster.tier] = cluster.scale.target;
    // A job can take days, and the resize must wait for it.
    scheduler::beginResize(
        account, pool,
        {.timeout = std::chrono::days(180), .deallocation = cluster.scale.deallocation});
  }
  pool.modified = account.nextStamp();
}

}  // namespace batchite::api::management::batchai
