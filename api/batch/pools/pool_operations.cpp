#include <array>
#include <utility>

#include "api/batch/model/models.hpp"
#include "api/batch/model/validation.hpp"
#include "api/batch/operations.hpp"
#include "api/batch/output.hpp"
#include "api/batch/pools/machine_input.hpp"
#include "api/batch/pools/pool_input.hpp"
#include "api/batch/pools/pool_output.hpp"
#include "scheduler/pools/autoscaler.hpp"
#include "scheduler/pools/pools.hpp"
#include "scheduler/pools/resize.hpp"

namespace batchite::api::batch {
namespace {

using scheduler::Pool;

Response addPool(const Call& call) {
  Value body = readBody(call, bodies::addPool);
  scheduler::PoolSpec spec = readPool(call, body);
  const Pool& pool = call.commands().run(scheduler::addPool, body["id"].text(), std::move(spec));
  return createdAnswer(call, poolPath(pool.id), pool.modified);
}

Response listPools(const Call& call) {
  return listAnswer(call, poolListing, call.account().pools);
}

Response getPool(const Call& call) {
  return recordAnswer(call, "pools", call.ifConditionsHold(call.pool()), writePool);
}

Response poolExists(const Call& call) {
  return emptyAnswer(200, call.ifConditionsHold(call.pool()).modified);
}

Response deletePool(const Call& call) {
  call.commands().run(scheduler::deletePool, call.ifConditionsHold(call.pool()));
  return emptyAnswer(202);
}

void requireEmptyForMachineChanges(const Pool& pool, const Value& changes) {
  if (pool.nodes.empty() && pool.target == scheduler::ByTier<int>{}) return;
  for (const Value& change : changes.children()) {
    if (!change.name().empty() && !findListed(bodies::patchPool.only, change.name())) {
      throw invalidState(std::string(change.name()) + " can be changed only in an empty pool");
    }
  }
}

/// A new machine configuration keeps the zone policies that it leaves out.
void keepZonePolicies(const Value& before, Value& pool) {
  for (const char* policy : {"placement", "resiliencyPolicy"}) {
    const auto kept = before["virtualMachineConfiguration"][policy].get<Value::Children>();
    if (kept) pool.find("virtualMachineConfiguration")->setDefault(policy, *kept);
  }
}

Response changePool(const Call& call, const Body& shape, int status) {
  const Value changes = readBody(call, shape);
  const Pool& pool = call.ifConditionsHold(call.pool());
  scheduler::requireActive(pool);
  requireEmptyForMachineChanges(pool, changes);
  const Value& before = fromDocument(pool.configuration.document);
  Value merged = before;
  merged.apply(changes, shape);
  keepZonePolicies(before, merged);
  if (shape.replaces && Versions{v2022_10, v2024_07}.include(call.version)) {
    merged.setDefault("targetNodeCommunicationMode", "default");
  }
  call.commands().run(scheduler::updatePool, pool,
                      readPool(call, merged, &pool.configuration).configuration);
  return changedAnswer(call, status, pool.modified);
}

Response patchPool(const Call& call) {
  return changePool(call, call.version >= v2024_07 ? bodies::patchEmptyPool : bodies::patchPool,
                    200);
}

Response replacePool(const Call& call) {
  return changePool(call, bodies::replacePool, 204);
}

scheduler::ResizeOptions readResizeOptions(const Value& body) {
  return {body["resizeTimeout"].duration(),
          *body["nodeDeallocationOption"].as<scheduler::Deallocation>()};
}

Response resizePool(const Call& call) {
  const Value body = readBody(call, bodies::resizePool);
  const scheduler::ByTier<std::optional<int>> target{body["targetDedicatedNodes"].get<int>(),
                                                     body["targetLowPriorityNodes"].get<int>()};
  if (!target.dedicated && !target.lowPriority) {
    throw missingProperty("targetDedicatedNodes and/or targetLowPriorityNodes");
  }
  const Pool& pool = call.ifConditionsHold(call.pool());
  checkSpotNodes(fromDocument(pool.configuration.document)["virtualMachineConfiguration"],
                 target.lowPriority.value_or(0));
  call.commands().run(scheduler::resizePool, pool, target, readResizeOptions(body));
  return changedAnswer(call, 202, pool.modified);
}

Response stopResize(const Call& call) {
  const Pool& pool = call.ifConditionsHold(call.pool());
  call.commands().run(scheduler::stopResize, pool);
  return changedAnswer(call, 202, pool.modified);
}

Response removeNodes(const Call& call) {
  const Value body = readBody(call, bodies::removeNodes);
  std::vector<std::string> ids;
  for (const Value& id : body["nodeList"].children()) ids.push_back(id.text());
  if (ids.empty()) throw invalidSetting("nodeList", "It cannot be empty");
  const Pool& pool = call.ifConditionsHold(call.pool());
  call.commands().run(scheduler::removeNodes, pool, ids, readResizeOptions(body));
  return changedAnswer(call, 202, pool.modified);
}

Response enableAutoScale(const Call& call) {
  const Value body = readBody(call, bodies::enableAutoScale);
  const Pool& pool = call.ifConditionsHold(call.pool());
  call.commands().run(scheduler::enableAutoScale, pool, body["autoScaleFormula"].get<std::string>(),
                      body["autoScaleEvaluationInterval"].get<Duration>());
  return changedAnswer(call, 200, pool.modified);
}

Response disableAutoScale(const Call& call) {
  const Pool& pool = call.pool();
  call.commands().run(scheduler::disableAutoScale, pool);
  return changedAnswer(call, 200, pool.modified);
}

Response evaluateAutoScale(const Call& call) {
  const Value body = readBody(call, bodies::evaluateAutoScale);
  JsonWriter json =
      beginAnswer(call.base(), "Microsoft.Azure.Batch.Protocol.Entities.AutoScaleRun");
  writeAutoScaleRun(
      json, scheduler::tryFormula(call.account(), call.pool(), body["autoScaleFormula"].text()));
  Response response = finishAnswer(json);
  response.headers.add({"DataServiceId", call.base() + call.target.encodedPath});
  return response;
}

}  // namespace

std::span<const Route<Operation>> poolOperations() {
  static constexpr auto operations = std::to_array<Route<Operation>>({
      {"POST", "/pools", {"Pool_Add", addPool}},
      {"GET", "/pools", {"Pool_List", listPools}},
      {"GET", "/pools/{}", {"Pool_Get", getPool}},
      {"HEAD", "/pools/{}", {"Pool_Exists", poolExists}},
      {"PATCH", "/pools/{}", {"Pool_Patch", patchPool}},
      {"DELETE", "/pools/{}", {"Pool_Delete", deletePool}},
      {"POST", "/pools/{}/updateproperties", {"Pool_UpdateProperties", replacePool}},
      {"POST", "/pools/{}/resize", {"Pool_Resize", resizePool}},
      {"POST", "/pools/{}/stopresize", {"Pool_StopResize", stopResize}},
      {"POST", "/pools/{}/removenodes", {"Pool_RemoveNodes", removeNodes}},
      {"POST", "/pools/{}/enableautoscale", {"Pool_EnableAutoScale", enableAutoScale}},
      {"POST", "/pools/{}/disableautoscale", {"Pool_DisableAutoScale", disableAutoScale}},
      {"POST", "/pools/{}/evaluateautoscale", {"Pool_EvaluateAutoScale", evaluateAutoScale}},
  });
  return operations;
}

}  // namespace batchite::api::batch
