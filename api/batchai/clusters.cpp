#include <array>
#include <utility>

#include "api/batch/pools/node_output.hpp"
#include "api/batchai/commands.hpp"
#include "api/batchai/resources.hpp"
#include "api/batchai/routes.hpp"
#include "api/batchai/scaling.hpp"
#include "api/management/data_plane.hpp"
#include "api/management/paging.hpp"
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

Json nodeStateCounts(const Pool& pool) {
  using enum NodeState;
  const auto in = [&](auto... states) { return (pool.nodesIn(states) + ...); };
  return {
      {"idleNodeCount", in(idle)},
      {"runningNodeCount", in(running)},
      {"preparingNodeCount", in(creating, starting, waitingForStartTask, rebooting, reimaging)},
      {"unusableNodeCount",
       in(startTaskFailed, unusable, unknown, offline, deallocating, deallocated)},
      {"leavingNodeCount", in(leavingPool)},
  };
}

Json describeCluster(const Call& call, const Cluster& cluster) {
  const Pool& pool = batchAccount(call).pools.at(cluster.poolId);
  Json json = describeResource(cluster, "workspaces/clusters");
  Json& properties = json["properties"];
  if (pool.state == scheduler::PoolState::deleting) {
    properties["provisioningState"] = "deleting";
    properties["provisioningStateTransitionTime"] = formatTime(pool.stateSince);
  }
  properties["scaleSettings"] = describeScaleSettings(cluster.scale);
  properties["allocationState"] =
      pool.allocation == scheduler::AllocationState::steady ? "steady" : "resizing";
  properties["allocationStateTransitionTime"] = formatTime(pool.allocationSince);
  properties["currentNodeCount"] = pool.nodes.size() - pool.nodesIn(NodeState::preempted);
  properties["nodeStateCounts"] = nodeStateCounts(pool);
  for (const scheduler::Problem& error : pool.resizeErrors) {
    properties["errors"].push_back({{"code", error.code}, {"message", error.message}});
  }
  return json;
}

Json ubuntuServer(std::string_view offer, std::string_view sku) {
  return {{"imageReference",
           {{"publisher", "Canonical"}, {"offer", offer}, {"sku", sku}, {"version", "latest"}}}};
}

Cluster readCluster(const Call& call, const Json& body) {
  Cluster cluster{newResource(call, workspaceOf(call).id, "clusters")};
  requiredTextAt(body, "properties.userAccountSettings.adminUserName");
  cluster.poolId = newBatchId(call, cluster);
  cluster.scale = readScaleSettings(body).value_or(ScaleSettings());
  const std::string priority =
      wordAt(body, "properties.vmPriority", {"dedicated", "lowpriority"}).value_or("dedicated");
  if (priority != "dedicated") cluster.tier = scheduler::Tier::lowPriority;

  cluster.properties = echoProperties(
      call, body, {"vmSize", "vmPriority", "scaleSettings", "nodeSetup", "userAccountSettings"},
      {"virtualMachineConfiguration", "subnet"});
  cluster.properties["vmPriority"] = priority;
  cluster.properties.emplace("virtualMachineConfiguration",
                             ubuntuServer("UbuntuServer", "16.04-LTS"));
  return cluster;
}

/// With no nodes yet. Its image is one that Batch still lists, whatever the cluster's.
Json poolFor(const Cluster& cluster, const Json& body) {
  Json pool{
      {"id", cluster.poolId},
      {"displayName", cluster.id},
      {"vmSize", requiredTextAt(body, "properties.vmSize")},
      {"virtualMachineConfiguration", ubuntuServer("0001-com-ubuntu-server-jammy", "22_04-lts")},
      {"enableInterNodeCommunication", true}};
  pool["virtualMachineConfiguration"]["nodeAgentSKUId"] = "batch.node.ubuntu 22.04";
  if (const std::string setup = "properties.nodeSetup.setupTask";
      !objectAt(body, setup).is_null()) {
    pool["startTask"] = {{"commandLine", commandLineAt(body, setup + ".commandLine")},
                         {"environmentSettings", environmentAt(body, setup)},
                         {"userIdentity", {{"autoUser", {{"elevationLevel", "admin"}}}}}};
  }
  return pool;
}

Response putCluster(const Call& call) {
  ById<Cluster>& clusters = clustersOf(call);
  const Json body = parseBody(call.request.body);
  const Cluster cluster = readCluster(call, body);
  if (clusters.contains(cluster.name)) {
    throw ArmError(409, "ClusterAlreadyExists",
                   "The specified cluster " + cluster.name + " already exists");
  }
  DataPlane{call, call.accounts.home()}.send("POST", "/pools", poolFor(cluster, body));
  applyScaleSettings(batchAccount(call), cluster);
  clusters.emplace(cluster.name, cluster);
  return accepted(call, workspaceOf(call));
}

Response patchCluster(const Call& call) {
  Cluster& cluster = clusterOf(call);
  const Json body = parseBody(call.request.body);
  if (const auto settings = readScaleSettings(body)) {
    scheduler::requireActive(batchAccount(call).pools.at(cluster.poolId));
    cluster.scale = *settings;
    cluster.scaleUpdated = true;
    applyScaleSettings(batchAccount(call), cluster);
  }
  return jsonAnswer(describeCluster(call, cluster));
}

Response getCluster(const Call& call) {
  return jsonAnswer(describeCluster(call, clusterOf(call)));
}

Response deleteCluster(const Call& call) {
  if (!clustersOf(call).contains(call.parameters[3])) return {.status = 204};
  const Cluster& cluster = clusterOf(call);
  releaseCluster(batchAccount(call), cluster);
  return accepted(call, workspaceOf(call),
                  {Awaited::Kind::poolDeletion, call.accounts.home().name(), cluster.poolId,
                   batchAccount(call).pools.at(cluster.poolId).serial});
}

Response listClusters(const Call& call) {
  std::vector<Json> items;
  for (const auto& [name, cluster] : clustersOf(call)) {
    items.push_back(describeCluster(call, cluster));
  }
  return listAnswer(call, std::move(items));
}

Response listLogins(const Call& call) {
  std::vector<Json> items;
  for (const auto& [id, node] : batchAccount(call).pools.at(clusterOf(call).poolId).nodes) {
    items.push_back(
        {{"nodeId", id}, {"ipAddress", batch::publicAddress}, {"port", batch::loginPort(node)}});
  }
  return pageAnswer(std::move(items));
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

void releaseCluster(scheduler::Account& account, const Cluster& cluster) {
  // Batch would let them wait for a new pool of the same id, but none will come.
  if (const auto backlog = account.backlogs.find(cluster.poolId);
      backlog != account.backlogs.end()) {
    const auto& live = backlog->second.jobs;
    for (scheduler::Job* job : std::vector(live.begin(), live.end())) {
      scheduler::terminateJob(account, *job, "ClusterDeleted");
    }
  }
  const auto pool = account.pools.find(cluster.poolId);
  if (pool != account.pools.end() && pool->second.state == scheduler::PoolState::active) {
    scheduler::deletePool(account, pool->second);
  }
}

std::span<const Route> clusterRoutes() {
  static constexpr auto routes = std::to_array<Route>({
      {"GET", inWorkspace, "/clusters", listClusters},
      {"PUT", inWorkspace, "/clusters/{}", putCluster},
      {"PATCH", inWorkspace, "/clusters/{}", patchCluster},
      {"GET", inWorkspace, "/clusters/{}", getCluster},
      {"DELETE", inWorkspace, "/clusters/{}", deleteCluster},
      {"POST", inWorkspace, "/clusters/{}/listRemoteLoginInformation", listLogins},
  });
  return routes;
}

}  // namespace batchite::api::management::batchai
