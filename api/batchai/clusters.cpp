#include <array>
#include <utility>

#include "api/batch/model/models.hpp"
#include "api/batch/model/validation.hpp"
#include "api/batch/pools/node_output.hpp"
#include "api/batch/pools/pool_input.hpp"
#include "api/batchai/commands.hpp"
#include "api/batchai/resources.hpp"
#include "api/batchai/scaling.hpp"
#include "api/management/answers.hpp"
#include "scheduler/jobs/jobs.hpp"
#include "scheduler/pools/pools.hpp"

namespace batchite::api::management::batchai {
namespace {

using scheduler::NodeState;
using scheduler::Pool;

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

/// With no nodes yet. Its image is one that Batch still lists, whatever the cluster's.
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
  batch::complete(pool);
  return batch::readPool({call.accounts.home().host(), batch::v2024_07, call.strictImages}, pool);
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
  std::vector<Description> items;
  for (const auto& [name, cluster] : clustersOf(call)) {
    items.push_back(describeCluster(call, cluster));
  }
  return listAnswer(call, items);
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

void releaseCluster(scheduler::Commands commands, const Cluster& cluster) {
  const scheduler::Account& account = commands.account();
  // Batch would let them wait for a new pool of the same id, but none will come.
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
