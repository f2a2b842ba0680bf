// Pools have no state here. The data plane's readers judge them, and the scheduler keeps them.

#include "scheduler/pools/pools.hpp"

#include <array>
#include <utility>

#include <nlohmann/json.hpp>

#include "api/batch/model/models.hpp"
#include "api/batch/model/validation.hpp"
#include "api/batch/pools/pool_input.hpp"
#include "api/management/account_settings.hpp"
#include "api/management/batch_accounts.hpp"
#include "api/management/data_plane.hpp"
#include "api/management/long_operations.hpp"
#include "api/management/paging.hpp"
#include "api/management/pool_translation.hpp"
#include "scheduler/pools/autoscaler.hpp"
#include "scheduler/pools/resize.hpp"

namespace batchite::api::management {
namespace {

using batch::Value;
using scheduler::Pool;

Pool& namedPool(const Call& call) {
  return findOrRefuse(accountOf(call).state().pools, call.parameters[3], errors::poolNotFound);
}

PoolExtras extrasOf(const AccountRecord& account, const Pool& pool) {
  const auto found = account.pools.find(pool.id);
  return found != account.pools.end() && found->second.serial == pool.serial ? found->second
                                                                             : PoolExtras{};
}

Json describePool(const Call& call, const AccountRecord& account, const Pool& pool) {
  const std::string version = dataPlaneVersionFor(call.apiVersion());
  const PoolExtras extras = extrasOf(account, pool);
  Json json = describeChild(account.id, "pools", pool.id, pool.modified);
  json["properties"] = toArmPool(
      DataPlane{call, *account.account, version}.send("GET", "/pools/" + percentEncode(pool.id)),
      account.id, extras.deallocation);
  json.update(Json::parse(extras.envelope));
  return json;
}

Response getPool(const Call& call) {
  return childAnswer(describePool(call, accountOf(call), namedPool(call)));
}

/// ARM's ETags are the data plane's, marked as weak.
void checkETags(const Call& call, const Pool& pool) {
  Request strong{.method = call.request.method};
  for (const char* name : {"If-Match", "If-None-Match"}) {
    if (const auto tag = call.request.header(name)) {
      strong.headers.push_back({name, std::string(tag->substr(tag->starts_with("W/") ? 2 : 0))});
    }
  }
  batch::checkConditions(strong, pool.modified);
}

PoolExtras changeExtras(PoolExtras extras, const Json& body) {
  Json envelope = Json::parse(extras.envelope);
  if (const Json& tags = tagsOf(body); !tags.is_null()) envelope["tags"] = tags;
  if (const Json given = readIdentity(body, false); !given.is_null()) envelope["identity"] = given;
  extras.envelope = envelope.dump();
  extras.deallocation = wordAt(body, "properties.scaleSettings.fixedScale.nodeDeallocationOption",
                               {"Requeue", "Terminate", "TaskCompletion", "RetainedData"})
                            .value_or(extras.deallocation);
  return extras;
}

/// A pool as a request wants it to be.
struct WantedPool {
  scheduler::PoolSpec spec;
  PoolExtras extras;
};

/// Fills in the scale settings that a PATCH leaves out.
void keepSizing(Json& wanted, const Pool& pool) {
  if (!wanted.contains("enableAutoScale")) wanted["enableAutoScale"] = pool.autoScaler.has_value();
  if (!wanted["enableAutoScale"]) {
    wanted.emplace("targetDedicatedNodes", pool.target.dedicated);
    wanted.emplace("targetLowPriorityNodes", pool.target.lowPriority);
    wanted.emplace("resizeTimeout", formatDuration(pool.resizeTimeout));
  } else if (pool.autoScaler) {
    wanted.emplace("autoScaleFormula", pool.autoScaler->settings.formula);
    wanted.emplace("autoScaleEvaluationInterval",
                   formatDuration(pool.autoScaler->settings.interval));
  }
}

/// The data plane lists the identities that ARM keeps by id.
void setIdentity(Value& pool, const PoolExtras& extras) {
  const Json envelope = Json::parse(extras.envelope);
  Json listed;
  for (const auto& assigned : objectAt(envelope, "identity.userAssignedIdentities").items()) {
    listed.push_back(assigned.value());
    listed.back()["resourceId"] = assigned.key();
  }
  pool.take("identity");
  if (listed.empty()) return;
  pool.set("identity", Json{{"type", "UserAssigned"}, {"userAssignedIdentities", listed}}.dump());
}

/// Reads the request: on top of `base`, or as a whole pool if there is none. Changes nothing.
WantedPool readWantedPool(const Call& call, const Pool* base) {
  const AccountRecord& account = accountOf(call);
  const Json body = parseBody(call.request.body);
  for (const auto& member : body.items()) {
    if (!batch::findListed("id|name|type|etag|location|systemData|tags|identity|properties",
                           member.key())) {
      throw BatchError(errors::invalidRequestBody, "A pool has no member '" + member.key() +
                                                       "'; its settings go in 'properties'");
    }
  }
  WantedPool wanted{
      .extras = changeExtras(base != nullptr ? extrasOf(account, *base) : PoolExtras{}, body)};
  Json given = toDataPlanePool(objectAt(body, "properties"), account.id);
  given["id"] = call.parameters[3];
  const bool dropsStartTask = given.contains("startTask") && objectAt(given, "startTask").empty();
  if (dropsStartTask) given.erase("startTask");

  batch::Body shape = batch::bodies::addPool;
  std::string named;
  if (base != nullptr) {
    keepSizing(given, *base);
    for (const batch::Field& field : shape.model->members) {
      if (!memberAt(given, field.name).is_null()) named.append(field.name).append("|");
    }
    shape.only = named;
  }

  const std::string version = dataPlaneVersionFor(call.apiVersion());
  DataPlane{call, *account.account, version}.withCall(
      "POST", "/pools", given, [&](const batch::Call& inner, const batch::Operation&) {
        const Value changes = batch::readBody(inner, shape);
        Value pool = base != nullptr ? batch::fromDocument(base->configuration.document) : changes;
        if (base != nullptr) pool.apply(changes, shape);
        if (dropsStartTask) pool.take("startTask");
        setIdentity(pool, wanted.extras);
        wanted.spec = batch::readPool(inner, pool);
      });
  return wanted;
}

/// Clients resend what has not changed, so it is the values that are compared.
void requireEmptyForNewMachines(const Pool& pool, const scheduler::PoolConfiguration& wanted) {
  if (pool.nodes.empty() && pool.target == scheduler::ByTier<int>{}) return;
  const Value& before = batch::fromDocument(pool.configuration.document);
  const Value& next = batch::fromDocument(wanted.document);
  for (const batch::Field& field : batch::bodies::addPool.model->members) {
    if (field.isReadOnly || field.name == "displayName" ||
        batch::findListed(batch::bodies::patchPool.only, field.name)) {
      continue;
    }
    const Value& old = before[field.name];
    const Value& fresh = next[field.name];
    if (old != fresh && !(field.isList && old.children().empty() && fresh.children().empty())) {
      throw invalidState(std::string(field.name) + " can be changed only in an empty pool");
    }
  }
}

void updatePool(scheduler::Account& account, Pool& pool, const WantedPool& wanted) {
  scheduler::requireActive(pool);
  requireEmptyForNewMachines(pool, wanted.spec.configuration);
  scheduler::reshapePool(account, pool, wanted.spec,
                         scheduler::enumNamed<scheduler::Deallocation>(wanted.extras.deallocation)
                             .value_or(scheduler::Deallocation::requeue));
}

Response keepExtras(const Call& call, PoolExtras extras) {
  AccountRecord& account = accountOf(call);
  const auto& pools = account.state().pools;
  extras.serial = namedPool(call).serial;
  account.pools[call.parameters[3]] = std::move(extras);
  if (account.pools.size() > pools.size()) {
    std::erase_if(account.pools, [&](const auto& entry) { return !pools.contains(entry.first); });
  }
  return getPool(call);
}

Response putPool(const Call& call) {
  scheduler::Account& account = accountOf(call).state();
  const WantedPool wanted = readWantedPool(call, nullptr);
  if (account.pools.contains(call.parameters[3])) {
    checkETags(call, namedPool(call));
    updatePool(account, namedPool(call), wanted);
  } else {
    if (call.request.header("If-Match")) throw BatchError(errors::conditionNotMet);
    scheduler::addPool(account, call.parameters[3], wanted.spec);
  }
  return keepExtras(call, wanted.extras);
}

Response patchPool(const Call& call) {
  Pool& pool = namedPool(call);
  checkETags(call, pool);
  const WantedPool wanted = readWantedPool(call, &pool);
  updatePool(accountOf(call).state(), pool, wanted);
  return keepExtras(call, wanted.extras);
}

Response deletePool(const Call& call) {
  const AccountRecord& account = accountOf(call);
  if (!account.state().pools.contains(call.parameters[3])) return {.status = 204};
  Pool& pool = namedPool(call);
  if (pool.state == scheduler::PoolState::active) scheduler::deletePool(account.state(), pool);
  return call.operations.begin(
      call,
      {.resultPath = account.id + "/poolOperationResults/delete-" + pool.id,
       .awaited = {Awaited::Kind::poolDeletion, account.account->name(), pool.id, pool.serial}});
}

Response stopPoolResize(const Call& call) {
  scheduler::stopResize(accountOf(call).state(), namedPool(call));
  return getPool(call);
}

Response disablePoolAutoScale(const Call& call) {
  scheduler::disableAutoScale(accountOf(call).state(), namedPool(call));
  return getPool(call);
}

Response listPools(const Call& call) {
  using batch::FilterKind;
  const AccountRecord& account = accountOf(call);
  ById<LazyItem> items;
  for (const auto& entry : account.state().pools) {
    items[entry.first] = [&] { return describePool(call, account, entry.second); };
  }
  return listAnswer(call, items,
                    {{"name", FilterKind::id},
                     {"properties/allocationState", FilterKind::word},
                     {"properties/allocationStateTransitionTime", FilterKind::time},
                     {"properties/creationTime", FilterKind::time},
                     {"properties/provisioningState", FilterKind::word},
                     {"properties/provisioningStateTransitionTime", FilterKind::time},
                     {"properties/lastModified", FilterKind::time},
                     {"properties/vmSize", FilterKind::word},
                     {"properties/interNodeCommunication", FilterKind::word},
                     {"properties/scaleSettings/autoScale", FilterKind::flag},
                     {"properties/scaleSettings/fixedScale", FilterKind::flag}});
}

}  // namespace

std::span<const Route> poolRoutes() {
  static constexpr auto routes = std::to_array<Route>({
      {"GET", inBatchAccount, "/pools", listPools},
      {"PUT", inBatchAccount, "/pools/{}", putPool},
      {"GET", inBatchAccount, "/pools/{}", getPool},
      {"PATCH", inBatchAccount, "/pools/{}", patchPool},
      {"DELETE", inBatchAccount, "/pools/{}", deletePool},
      {"POST", inBatchAccount, "/pools/{}/stopResize", stopPoolResize},
      {"POST", inBatchAccount, "/pools/{}/disableAutoScale", disablePoolAutoScale},
  });
  return routes;
}

}  // namespace batchite::api::management
