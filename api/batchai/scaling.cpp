#include "api/batchai/scaling.hpp"

#include <algorithm>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "scheduler/pools/autoscaler.hpp"
#include "scheduler/pools/resize.hpp"

namespace batchite::api::management::batchai {
namespace {

using scheduler::Deallocation;

constexpr Duration evaluationInterval = std::chrono::minutes(5);
/// Batch's `taskcompletion`. The other options have the same names in both services.
constexpr std::string_view waitForJobs = "waitforjobcompletion";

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

ScaleSettings readScaleSettings(const Value& given) {
  const Value& manual = given["manual"];
  const Value& automatic = given["autoScale"];
  if (!manual == !automatic) {
    throw invalidSetting("properties.scaleSettings",
                         "Exactly one of manual and autoScale must be specified");
  }
  if (manual) {
    return {.target = manual["targetNodeCount"].integer(),
            .deallocation = manual["nodeDeallocationOption"].as<Deallocation>().value_or(
                Deallocation::taskCompletion)};
  }
  const Bounds bounds{automatic["minimumNodeCount"].integer(),
                      automatic["maximumNodeCount"].integer(),
                      automatic["initialNodeCount"].integer()};
  if (bounds.maximum < bounds.minimum) {
    throw invalidSetting("properties.scaleSettings.autoScale.maximumNodeCount",
                         fmt::format("It must be at least {}", bounds.minimum));
  }
  return {.autoScale = bounds};
}

void writeScaleSettings(JsonWriter& json, const ScaleSettings& settings) {
  json.key("scaleSettings").beginObject();
  if (const auto& bounds = settings.autoScale) {
    json.key("autoScale").beginObject().member("minimumNodeCount", bounds->minimum);
    json.member("maximumNodeCount", bounds->maximum).member("initialNodeCount", bounds->initial);
  } else {
    const bool waits = settings.deallocation == Deallocation::taskCompletion;
    json.key("manual").beginObject().member("targetNodeCount", settings.target);
    json.member("nodeDeallocationOption",
                waits ? waitForJobs : scheduler::nameOf(settings.deallocation));
  }
  json.endObject().endObject();
}

void applyScaleSettings(scheduler::Commands commands, const Cluster& cluster) {
  const scheduler::Account& account = commands.account();
  const scheduler::Pool& pool = account.pools.at(cluster.poolId);
  if (cluster.scale.autoScale) {
    std::string formula = formulaFor(account, cluster, *cluster.scale.autoScale);
    if (pool.autoScaler && pool.autoScaler->settings.formula == formula) return;
    commands.run(scheduler::imposeFormula, pool, {std::move(formula), evaluationInterval});
  } else {
    scheduler::ByTier<int> target = pool.target;
    target[cluster.tier] = cluster.scale.target;
    // A job can take days, and the resize must wait for it.
    commands.run(scheduler::imposeTarget, pool, target,
                 {.timeout = std::chrono::days(180), .deallocation = cluster.scale.deallocation});
  }
}

}  // namespace batchite::api::management::batchai
