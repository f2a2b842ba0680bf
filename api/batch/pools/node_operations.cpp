#include <array>

#include <fmt/format.h>

#include "api/batch/model/models.hpp"
#include "api/batch/model/validation.hpp"
#include "api/batch/operations.hpp"
#include "api/batch/output.hpp"
#include "api/batch/pools/node_logs.hpp"
#include "api/batch/pools/node_output.hpp"
#include "scheduler/notices.hpp"
#include "scheduler/pools/nodes.hpp"

namespace batchite::api::batch {
namespace {

using scheduler::Deallocation;
using scheduler::Node;

Response listNodes(const Call& call) {
  return listAnswer(call, nodeListing, call.pool().nodes);
}

Response getNode(const Call& call) {
  return recordAnswer(call, "nodes", call.node(), writeNode);
}

/// The one property that these bodies have.
Deallocation readOption(const Call& call, const Body& body) {
  return *readBody(call, body).children().front().as<Deallocation>();
}

void requirePoolKind(const Node& node, bool cloudService, std::string_view operation) {
  if (node.pool->configuration.cloudService == cloudService) return;
  throw BatchError(
      errors::operationNotValidOnNode,
      fmt::format("Operation {} can be invoked only on pools created with {}", operation,
                  cloudService ? "cloudServiceConfiguration" : "virtualMachineConfiguration"));
}

Response rebootNode(const Call& call) {
  const Deallocation option = readOption(call, bodies::rebootNode);
  call.commands().run(scheduler::rebootNode, call.node(), option);
  return changedAnswer(call, 202);
}

Response reimageNode(const Call& call) {
  const Deallocation option = readOption(call, bodies::reimageNode);
  if (call.version < v2024_07) requirePoolKind(call.node(), true, "reimage");
  call.commands().run(scheduler::reimageNode, call.node(), option);
  return changedAnswer(call, 202);
}

Response deallocateNode(const Call& call) {
  const Deallocation option = readOption(call, bodies::deallocateNode);
  call.commands().run(scheduler::deallocateNode, call.node(), option);
  return changedAnswer(call, 202);
}

Response startNode(const Call& call) {
  call.commands().run(scheduler::startNode, call.node());
  return changedAnswer(call, 202);
}

Response disableScheduling(const Call& call) {
  const Deallocation option = readOption(call, bodies::disableScheduling);
  call.commands().run(scheduler::disableScheduling, call.node(), option);
  return changedAnswer(call, 200);
}

Response enableScheduling(const Call& call) {
  call.commands().run(scheduler::enableScheduling, call.node());
  return changedAnswer(call, 200);
}

void checkLogin(const Node& node, const Value& user) {
  if (node.pool->configuration.os != scheduler::OperatingSystem::windows) return;
  if (user["sshPublicKey"]) {
    throw invalidSetting("sshPublicKey", "It can be specified only for a Linux node");
  }
  if (!user["password"]) throw missingProperty("password");
}

Response addUser(const Call& call) {
  const Value user = readBody(call, bodies::addNodeUser);
  const Node& node = call.node();
  checkLogin(node, user);
  const std::string& name = user["name"].text();
  call.commands().run(scheduler::addNodeUser, node, name);
  call.host.notice(
      {notices::onlyEchoed, "", "Node users are recorded, but nobody can log in to a node here."});
  return createdAnswer(call, nodePath(node.pool->id, node.id) + "/users/" + percentEncode(name));
}

Response replaceUser(const Call& call) {
  const Value user = readBody(call, bodies::replaceNodeUser);
  checkLogin(call.node(), user);
  call.commands().run(scheduler::updateNodeUser, call.node(), call.parameters.at(2));
  return changedAnswer(call, 200);
}

Response deleteUser(const Call& call) {
  call.commands().run(scheduler::deleteNodeUser, call.node(), call.parameters.at(2));
  return emptyAnswer(200);
}

Response getLoginSettings(const Call& call) {
  const Node& node = call.node();
  requirePoolKind(node, false, "remoteloginsettings");
  JsonWriter json =
      beginAnswer(call.base(), "Microsoft.Azure.Batch.Protocol.Entities.RemoteLoginSettings");
  json.member("remoteLoginIPAddress", publicAddress).member("remoteLoginPort", loginPort(node));
  if (isDualStack(call, node)) {
    json.member("ipv6RemoteLoginIPAddress", publicIPv6Address);
    json.member("ipv6RemoteLoginPort", loginPort(node));
  }
  Response response = finishAnswer(json);
  response.headers.add({"DataServiceId", call.base() + call.target.encodedPath});
  return response;
}

Response getRemoteDesktop(const Call& call) {
  const Node& node = call.node();
  requirePoolKind(node, true, "rdp");
  return {
      .headers = {{"Content-Type", "application/octet-stream"}},
      .body = fmt::format("full address:s:{}\r\nLoadBalanceInfo:s:Cookie: mstshash=TVM#TVM_IN_{}",
                          publicAddress, node.ordinal)};
}

/// The pool's extensions and then the one that installs the agent, keyed by their position.
ById<Value> extensionsOf(const Node& node) {
  Value pool = fromDocument(node.pool->configuration.document);
  Value& list = pool.child("virtualMachineConfiguration").child("extensions");
  Value& agent = list.append();
  agent.set("name", "batchNodeExtension");
  agent.set("publisher", "Microsoft.Azure.Extensions");
  agent.set("type", "CustomScript");
  ById<Value> extensions;
  for (const Value& extension : list.children()) {
    extensions.emplace(fmt::format("{:06}", extensions.size()), extension);
  }
  return extensions;
}

Response listExtensions(const Call& call) {
  return listAnswer(call, Listing<Value>{"extensions", writeExtension}, extensionsOf(call.node()));
}

Response getExtension(const Call& call) {
  for (const auto& [place, extension] : extensionsOf(call.node())) {
    if (equalNoCase(extension["name"].text(), call.parameters.at(2))) {
      return recordAnswer(call, "extensions", extension, writeExtension);
    }
  }
  throw BatchError(errors::resourceNotFound);
}

}  // namespace

std::span<const Route<Operation>> nodeOperations() {
  // clang-format off
  static constexpr auto operations = std::to_array<Route<Operation>>({
      {"GET", "/pools/{}/nodes", {"ComputeNode_List", listNodes}},
      {"GET", "/pools/{}/nodes/{}", {"ComputeNode_Get", getNode}},
      {"POST", "/pools/{}/nodes/{}/reboot", {"ComputeNode_Reboot", rebootNode}},
      {"POST", "/pools/{}/nodes/{}/reimage", {"ComputeNode_Reimage", reimageNode}},
      {"POST", "/pools/{}/nodes/{}/deallocate", {"ComputeNode_Deallocate", deallocateNode, since(v2024_07)}},
      {"POST", "/pools/{}/nodes/{}/start", {"ComputeNode_Start", startNode, since(v2024_07)}},
      {"POST", "/pools/{}/nodes/{}/disablescheduling", {"ComputeNode_DisableScheduling", disableScheduling}},
      {"POST", "/pools/{}/nodes/{}/enablescheduling", {"ComputeNode_EnableScheduling", enableScheduling}},
      {"POST", "/pools/{}/nodes/{}/users", {"ComputeNode_AddUser", addUser}},
      {"PUT", "/pools/{}/nodes/{}/users/{}", {"ComputeNode_UpdateUser", replaceUser}},
      {"DELETE", "/pools/{}/nodes/{}/users/{}", {"ComputeNode_DeleteUser", deleteUser}},
      {"GET", "/pools/{}/nodes/{}/remoteloginsettings", {"ComputeNode_GetRemoteLoginSettings", getLoginSettings}},
      {"GET", "/pools/{}/nodes/{}/rdp", {"ComputeNode_GetRemoteDesktop", getRemoteDesktop, until(v2024_02)}},
      {"POST", "/pools/{}/nodes/{}/uploadbatchservicelogs", {"ComputeNode_UploadBatchServiceLogs", uploadNodeLogs}},
      {"GET", "/pools/{}/nodes/{}/extensions", {"ComputeNodeExtension_List", listExtensions, since(v2021_06)}},
      {"GET", "/pools/{}/nodes/{}/extensions/{}", {"ComputeNodeExtension_Get", getExtension, since(v2021_06)}},
  });
  // clang-format on
  return operations;
}

}  // namespace batchite::api::batch
