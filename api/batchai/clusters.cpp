#include <algorithm>
#include <array>
#include <ranges>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "api/batch/model/models.hpp"
#include "api/batch/model/validation.hpp"
#include "api/batch/pools/node_output.hpp"
#include "api/batch/pools/pool_input.hpp"
#include "api/batchai/commands.hpp"
#include "api/batchai/resources.hpp"
#include "api/management/answers.hpp"
#include "scheduler/jobs/jobs.hpp"
#include "scheduler/pools/autoscaler.hpp"
#include "scheduler/pools/pools.hpp"
#include "scheduler/pools/resize.hpp"

namespace batchite::api::management::batchai {
namespace {

using scheduler::Deallocation;
using scheduler::NodeState;
using scheduler::Pool;

constexpr Duration evaluationInterval = std::chrono::minutes(5);
/// Batch's `taskcompletion`. The other options have the same names in both services.
constexpr std::string_view waitForJobs = "waitforjobcompletion";

/// A formula counts tasks, and cannot see that one needs several nodes. This gives it a term for
/// the extra nodes that unfinished tasks need. As they end, the term may be too high but never too
/// low, and it is 0 once all have ended.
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

Cluster& clusterOf(const Call& call) {
  ById<Cluster>& clusters = clustersOf(call);
  const auto found = clusters.find(call.parameters.at(3));
  if (found == clusters.end()) throw clusterNotFound();
  return found->second;
}

void writeNodeCounts(JsonWriter& json, const Pool& pool) {
  using enum NodeState;
  const auto in = [&](auto... states) { return (pool.nodesIn(states) + ...); };
  json.member("currentNodeCount", pool.nodes.size() - in(preempted));
  json.key("nodeStateCounts").beginObject();
  json.member("idleNodeCount", in(idle)).member("runningNodeCount", in(running));
  json.member("preparingNodeCount",
              in(creating, starting, waitingForStartTask, rebooting, reimaging));
  json.member("unusableNodeCount",
              in(startTaskFailed, unusable, unknown, offline, deallocating, deallocated));
  json.member("leavingNodeCount", in(leavingPool)).endObject();
}

Description describeCluster(const Call& call, const Cluster& cluster) {
  const Pool& pool = batchAccount(call).pools.at(cluster.poolId);
  const auto live = [&](JsonWriter& json) {
    writeScaleSettings(json, cluster.scale);
    json.member("allocationState",
                pool.allocation == scheduler::AllocationState::steady ? "steady" : "resizing");
    json.member("allocationStateTransitionTime", pool.allocationSince);
    writeNodeCounts(json, pool);
    if (pool.resizeErrors.empty()) return;
    json.key("errors").beginArray();
    for (const auto& error : pool.resizeErrors) writeArmError(json, error.code, error.message);
    json.endArray();
  };
  const bool deleting = pool.state == scheduler::PoolState::deleting;
  return describeResource(cluster, "workspaces/clusters", live,
                          deleting ? std::optional(pool.stateSince) : std::nullopt);
}

Cluster readCluster(const Call& call) {
  Cluster cluster{newResource(call, workspaceOf(call).id, "clusters")};
  Value& given = cluster.properties = readBody(call, bodies::putCluster).take("properties");
  cluster.poolId = newBatchId(call, cluster);
  if (const Value scale = given.take("scaleSettings")) cluster.scale = readScaleSettings(scale);
  if (given["vmPriority"].text() != "dedicated") cluster.tier = scheduler::Tier::lowPriority;
  checkProperties(call, given);
  given.setDefault("virtualMachineConfiguration",
                   R"({"imageReference":{"publisher":"Canonical","offer":"UbuntuServer",)"
                   R"("sku":"16.04-LTS","version":"latest"}})");
  return cluster;
}

/// The pool starts with no nodes. It gets an image that Batch still lists, whatever image the
/// cluster names.
scheduler::PoolSpec poolFor(const Call& call, const Cluster& cluster) {
  Value pool(*batch::bodies::addPool.model);
  pool.set("id", cluster.poolId);
  pool.set("displayName", cluster.id);
  pool.set("vmSize", cluster.properties["vmSize"].text());
  pool.set("enableInterNodeCommunication", true);
  Value& machine = pool.child("virtualMachineConfiguration");
  machine.set("nodeAgentSKUId", "batch.node.ubuntu 22.04");
  Value& image = machine.child("imageReference");
  image.set("publisher", "Canonical");
  image.set("offer", "0001-com-ubuntu-server-jammy");
  image.set("sku", "22_04-lts");
  if (const Value& setup = cluster.properties["nodeSetup"]["setupTask"]) {
    Value& task = pool.child("startTask");
    task.set("commandLine", batchCommandLine(setup));
    task.child("userIdentity").child("autoUser").set("elevationLevel", "admin");
    addEnvironment(task.child("environmentSettings"), setup, "properties.nodeSetup.setupTask");
  }
  pool.child("taskSchedulingPolicy").set("jobDefaultOrder", "creationtime");
  batch::complete(pool);
  return batch::readPool(
      {.host = call.accounts.home().host(), .version = batch::v2024_07, .takesAnyMachine = true},
      pool);
}

Response putCluster(const Call& call) {
  ById<Cluster>& clusters = clustersOf(call);
  const Cluster cluster = readCluster(call);
  if (clusters.contains(cluster.name)) {
    throw ArmError(409, "ClusterAlreadyExists",
                   "The specified cluster " + cluster.name + " already exists");
  }
  homeCommands(call).run(scheduler::addPool, cluster.poolId, poolFor(call, cluster));
  applyScaleSettings(homeCommands(call), cluster);
  clusters.emplace(cluster.name, cluster);
  return accepted(call, workspaceOf(call));
}

Response patchCluster(const Call& call) {
  Cluster& cluster = clusterOf(call);
  const Value body = readBody(call, bodies::patchCluster);
  if (const Value& given = body["properties"]["scaleSettings"]) {
    const ScaleSettings settings = readScaleSettings(given);
    scheduler::requireActive(batchAccount(call).pools.at(cluster.poolId));
    cluster.scale = settings;
    cluster.scaleUpdated = true;
    applyScaleSettings(homeCommands(call), cluster);
  }
  return itemAnswer(describeCluster(call, cluster));
}

Response getCluster(const Call& call) {
  return itemAnswer(describeCluster(call, clusterOf(call)));
}

Response deleteCluster(const Call& call) {
  if (!clustersOf(call).contains(call.parameters[3])) return {.status = 204};
  const Cluster& cluster = clusterOf(call);
  releaseCluster(homeCommands(call), cluster);
  return accepted(call, workspaceOf(call),
                  {Awaited::Kind::poolDeletion, call.accounts.home().name(), cluster.poolId,
                   batchAccount(call).pools.at(cluster.poolId).serial});
}

Response listClusters(const Call& call) {
  return listAnswer(call,
                    describeEach(call, std::views::values(clustersOf(call)), describeCluster));
}

Response listLogins(const Call& call) {
  std::vector<Description> items;
  for (const auto& entry : batchAccount(call).pools.at(clusterOf(call).poolId).nodes) {
    items.emplace_back().others = [&](JsonWriter& json) {
      json.member("nodeId", entry.first).member("ipAddress", batch::publicAddress);
      json.member("port", batch::loginPort(entry.second));
    };
  }
  return pageAnswer(items);
}

}  // namespace

ById<Cluster>& clustersOf(const Call& call) {
  ById<Cluster>& clusters = workspaceOf(call).clusters;
  std::erase_if(clusters, [&](const auto& entry) {
    return !batchAccount(call).pools.contains(entry.second.poolId);
  });
  return clusters;
}

ArmError clusterNotFound() {
  return {404, "ClusterNotFound", "The specified managed compute cluster is not found"};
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

void releaseCluster(scheduler::Commands commands, const Cluster& cluster) {
  const scheduler::Account& account = commands.account();
  // Batch would let the cluster's jobs wait for a new pool of the same id, but none will come.
  if (const auto backlog = account.backlogs.find(cluster.poolId);
      backlog != account.backlogs.end()) {
    const auto& live = backlog->second.jobs;
    for (const scheduler::Job* job : std::vector(live.begin(), live.end())) {
      commands.run(scheduler::terminateJob, *job, "ClusterDeleted", /*force=*/false);
    }
  }
  const auto pool = account.pools.find(cluster.poolId);
  if (pool != account.pools.end() && pool->second.state == scheduler::PoolState::active) {
    commands.run(scheduler::deletePool, pool->second);
  }
}

std::span<const Route> clusterRoutes() {
  static constexpr auto routes = std::to_array<Route>({
      {"GET", {inWorkspace, "/clusters"}, listClusters},
      {"PUT", {inWorkspace, "/clusters/{}"}, putCluster},
      {"PATCH", {inWorkspace, "/clusters/{}"}, patchCluster},
      {"GET", {inWorkspace, "/clusters/{}"}, getCluster},
      {"DELETE", {inWorkspace, "/clusters/{}"}, deleteCluster},
      {"POST", {inWorkspace, "/clusters/{}/listRemoteLoginInformation"}, listLogins},
  });
  return routes;
}

}  // namespace batchite::api::management::batchai
