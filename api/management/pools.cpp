// The management plane keeps no state for pools. The data plane's readers check them, and the
// scheduler keeps them.

#include "scheduler/pools/pools.hpp"

#include <array>
#include <string>
#include <utility>

#include "api/batch/call.hpp"
#include "api/batch/model/models.hpp"
#include "api/batch/pools/pool_output.hpp"
#include "api/management/answers.hpp"
#include "api/management/batch_accounts.hpp"
#include "api/management/long_operations.hpp"
#include "api/management/pool_input.hpp"
#include "scheduler/pools/arrivals.hpp"
#include "scheduler/pools/autoscaler.hpp"
#include "scheduler/pools/resize.hpp"

namespace batchite::api::management {
namespace {

using batch::FilterKind;
using batch::FilterValue;
using scheduler::Pool;

std::string_view provisioningStateOf(const Pool& pool) {
  return pool.state == scheduler::PoolState::active ? "Succeeded" : "Deleting";
}

std::string_view allocationStateOf(const Pool& pool) {
  return *batch::findListed("Steady|Resizing|Stopping", nameOf(pool.allocation));
}

std::string_view communicationOf(const Pool& pool) {
  return pool.configuration.interNodeCommunication ? "Enabled" : "Disabled";
}

std::string armSizeName(std::string size) {
  constexpr std::string_view cloudServiceSizes = "ExtraSmall|Small|Medium|Large|ExtraLarge";
  if (const auto name = batch::findListed(cloudServiceSizes, size)) return std::string(*name);
  for (char& letter : size) {
    if (letter >= 'a' && letter <= 'z') letter = static_cast<char>(letter - 'a' + 'A');
  }
  return size;
}

void writeScaleSettings(JsonWriter& json, const Pool& pool) {
  json.key("scaleSettings").beginObject();
  if (pool.autoScaler) {
    json.key("autoScale").beginObject().member("formula", pool.autoScaler->settings.formula);
    json.member("evaluationInterval", pool.autoScaler->settings.interval);
  } else {
    json.key("fixedScale").beginObject().member("targetDedicatedNodes", pool.target.dedicated);
    json.member("targetLowPriorityNodes", pool.target.lowPriority);
    json.member("resizeTimeout", pool.resizeTimeout);
  }
  json.endObject().endObject();
}

void writeLastRun(JsonWriter& json, const scheduler::AutoScaleRun& run) {
  json.key("autoScaleRun").beginObject();
  json.member("evaluationTime", run.time).member("results", run.evaluation.results);
  if (const auto& error = run.evaluation.error) {
    const scheduler::Problem problem = batch::problemOf(*error);
    writeArmError(json.key("error"), problem.code, problem.message, problem.details);
  }
  json.endObject();
}

void writeResizeStatus(JsonWriter& json, const Pool& pool, std::string_view deallocation) {
  const bool failed =
      pool.allocation == scheduler::AllocationState::steady && !pool.resizeErrors.empty();
  if (pool.autoScaler && !failed) return;
  json.key("resizeOperationStatus").beginObject().member("startTime", pool.allocationSince);
  json.member("targetDedicatedNodes", pool.target.dedicated);
  if (pool.target.lowPriority != 0) json.member("targetLowPriorityNodes", pool.target.lowPriority);
  json.member("resizeTimeout", pool.resizeTimeout).member("nodeDeallocationOption", deallocation);
  if (failed) {
    json.key("errors").beginArray();
    for (const scheduler::Problem& error : pool.resizeErrors) {
      writeArmError(json, error.code, error.message, error.details);
    }
    json.endArray();
  }
  json.endObject();
}

/// A list whose items have an `id`, made of `prefix` and the data plane's `member`.
void writeReferences(JsonWriter& json, const Value& list, const char* member,
                     const std::string& prefix, batch::Version version) {
  json.beginArray();
  for (Value reference : list.children()) {
    json.beginObject().member("id", prefix + reference.take(member).text());
    reference.take("thumbprintAlgorithm");
    reference.writeMembers(json, version, batch::Dialect::arm);
    json.endObject();
  }
  json.endArray();
}

void writeConfiguration(JsonWriter& json, const Pool& pool, const std::string& accountId,
                        batch::Version version) {
  Value given = batch::fromDocument(pool.configuration.document);
  json.member("vmSize", armSizeName(given.take("vmSize").text()));
  json.member("interNodeCommunication", communicationOf(pool));
  given.take("enableInterNodeCommunication");
  for (const char* kind : {"virtualMachineConfiguration", "cloudServiceConfiguration"}) {
    if (const Value machine = given.take(kind); machine.isIn(version)) {
      writeMember(json.key("deploymentConfiguration").beginObject(), machine, version);
      json.endObject();
    }
  }
  if (const Value packages = given.take("applicationPackageReferences")) {
    writeReferences(json.key("applicationPackages"), packages, "applicationId",
                    accountId + std::string(applicationsPath), version);
  }
  const Value certificates = given.take("certificateReferences");
  if (certificates.isIn(version) && !certificates.children().empty()) {
    writeReferences(json.key("certificates"), certificates, "thumbprint",
                    accountId + std::string(certificatesPath), version);
  }
  if (!pool.nodes.empty() && version <= batch::v2024_07) {
    const bool simplified = given["targetNodeCommunicationMode"].text() == "simplified";
    json.member("currentNodeCommunicationMode", simplified ? "Simplified" : "Classic");
  }
  given.writeMembers(json, version, batch::Dialect::arm);
}

// clang-format off
constexpr auto filterablePoolProperties = std::to_array<batch::Filterable<Pool>>({
    {"properties/allocationState", FilterKind::word, [](const Pool& p) -> FilterValue { return allocationStateOf(p); }},
    {"properties/allocationStateTransitionTime", FilterKind::time, [](const Pool& p) -> FilterValue { return p.allocationSince; }},
    {"properties/creationTime", FilterKind::time, [](const Pool& p) -> FilterValue { return p.created; }},
    {"properties/provisioningState", FilterKind::word, [](const Pool& p) -> FilterValue { return provisioningStateOf(p); }},
    {"properties/provisioningStateTransitionTime", FilterKind::time, [](const Pool& p) -> FilterValue { return p.stateSince; }},
    {"properties/lastModified", FilterKind::time, [](const Pool& p) -> FilterValue { return p.modified; }},
    {"properties/vmSize", FilterKind::word, [](const Pool& p) -> FilterValue { return batch::fromDocument(p.configuration.document)["vmSize"].text(); }},
    {"properties/interNodeCommunication", FilterKind::word, [](const Pool& p) -> FilterValue { return communicationOf(p); }},
    {"properties/scaleSettings/autoScale", FilterKind::flag, [](const Pool& p) -> FilterValue { return p.autoScaler.has_value(); }},
    {"properties/scaleSettings/fixedScale", FilterKind::flag, [](const Pool& p) -> FilterValue { return !p.autoScaler; }},
    {"name", FilterKind::id, [](const Pool& p) -> FilterValue { return p.id; }},
});
// clang-format on

Description describePool(const Call& call, const Pool& pool) {
  const AccountRecord& account = accountOf(call);
  Description item = describeChild(account.id, "pools", pool.id, pool.modified);
  item.others = [&](JsonWriter& json) {
    account.extrasOf(pool).settings.writeMembers(json, batch::later);
  };
  item.properties = [&](JsonWriter& json) {
    json.member("creationTime", pool.created).member("lastModified", pool.modified);
    json.member("provisioningState", provisioningStateOf(pool));
    json.member("provisioningStateTransitionTime", pool.stateSince);
    json.member("allocationState", allocationStateOf(pool));
    json.member("allocationStateTransitionTime", pool.allocationSince);
    json.member("currentDedicatedNodes", pool.current().dedicated);
    json.member("currentLowPriorityNodes", pool.current().lowPriority);
    writeScaleSettings(json, pool);
    if (pool.autoScaler && pool.autoScaler->lastRun) writeLastRun(json, *pool.autoScaler->lastRun);
    writeResizeStatus(json, pool, account.extrasOf(pool).deallocation);
    writeConfiguration(json, pool, account.id, dataPlaneVersionOf(call));
  };
  item.filterValue = [&](std::size_t at) { return filterablePoolProperties.at(at).read(pool); };
  return item;
}

const Pool& namedPool(const Call& call) {
  return findOrRefuse(accountOf(call).state().pools, call.parameters[3], errors::poolNotFound);
}

Response getPool(const Call& call) {
  return itemAnswer(describePool(call, namedPool(call)));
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

/// Which of the pool's `properties` holds a member of the data plane's pool.
std::string_view propertyHolding(const batch::Field& field) {
  if (field.name == "enableInterNodeCommunication") return "interNodeCommunication";
  return batch::findListed("virtualMachineConfiguration|cloudServiceConfiguration", field.name)
             ? "deploymentConfiguration"
             : field.name;
}

/// Clients resend members that have not changed, so this refuses only a different value.
void refuseFixedChanges(const Call& call, const Pool& pool,
                        const scheduler::PoolConfiguration& wanted) {
  const bool isRecent = dataPlaneVersionOf(call) >= batch::v2024_07;
  if (isRecent && pool.nodes.empty() && pool.target == scheduler::ByTier<int>{}) return;
  const Value& before = batch::fromDocument(pool.configuration.document);
  const Value& next = batch::fromDocument(wanted.document);
  const auto isNone = [](const Value& member) {
    return !member || member.text() == "{}" || member.get<Value::Children>() == Value::Children();
  };
  for (const batch::Field& field : batch::bodies::addPool.model->members) {
    if (field.isReadOnly || field.name == "id" || (isRecent && field.name == "displayName") ||
        batch::findListed(batch::bodies::patchPool.only, field.name)) {
      continue;
    }
    const Value& old = before[field.name];
    const Value& fresh = next[field.name];
    if (old == fresh || (isNone(old) && isNone(fresh))) continue;
    throw cannotBeUpdated(
        propertyHolding(field),
        "It can be changed only in an empty pool, with api-version 2024-07-01 or later.");
  }
}

void updatePool(const Call& call, const Pool& pool, const WantedPool& wanted) {
  scheduler::requireActive(pool);
  refuseFixedChanges(call, pool, wanted.spec.configuration);
  accountOf(call).commands().run(
      scheduler::reshapePool, pool, wanted.spec,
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
  const bool exists = accountOf(call).state().pools.contains(call.parameters[3]);
  const WantedPool wanted = readWantedPool(call, exists ? &namedPool(call) : nullptr);
  if (exists) {
    checkETags(call, namedPool(call));
    updatePool(call, namedPool(call), wanted);
  } else {
    if (call.request.header("If-Match")) throw BatchError(errors::conditionNotMet);
    accountOf(call).commands().run(scheduler::addPool, call.parameters[3], wanted.spec);
    // Azure's Resource Manager answers so late that an empty pool is already steady, and
    // Microsoft's own tests rely on that.
    accountOf(call).commands().run(scheduler::endEmptyResize, namedPool(call));
  }
  return keepExtras(call, wanted.extras);
}

Response patchPool(const Call& call) {
  const Pool& pool = namedPool(call);
  checkETags(call, pool);
  const WantedPool wanted = readWantedPool(call, &pool);
  updatePool(call, pool, wanted);
  return keepExtras(call, wanted.extras);
}

Response deletePool(const Call& call) {
  const AccountRecord& account = accountOf(call);
  if (!account.state().pools.contains(call.parameters[3])) return {.status = 204};
  const Pool& pool = namedPool(call);
  if (pool.state == scheduler::PoolState::active)
    account.commands().run(scheduler::deletePool, pool);
  return call.operations.begin(
      call,
      {.resultPath = account.id + "/poolOperationResults/delete-" + pool.id,
       .awaited = {Awaited::Kind::poolDeletion, account.account->name(), pool.id, pool.serial}});
}

Response stopPoolResize(const Call& call) {
  accountOf(call).commands().run(scheduler::stopResize, namedPool(call));
  return getPool(call);
}

Response disablePoolAutoScale(const Call& call) {
  accountOf(call).commands().run(scheduler::disableAutoScale, namedPool(call));
  return getPool(call);
}

Response listPools(const Call& call) {
  ById<Description> items;
  for (const auto& [id, pool] : accountOf(call).state().pools) items[id] = describePool(call, pool);
  return listAnswer(call, items, batch::propertiesOf(filterablePoolProperties));
}

}  // namespace

std::span<const Route> poolRoutes() {
  static constexpr auto routes = std::to_array<Route>({
      {"GET", {inBatchAccount, "/pools"}, listPools},
      {"PUT", {inBatchAccount, "/pools/{}"}, putPool},
      {"GET", {inBatchAccount, "/pools/{}"}, getPool},
      {"PATCH", {inBatchAccount, "/pools/{}"}, patchPool},
      {"DELETE", {inBatchAccount, "/pools/{}"}, deletePool},
      {"POST", {inBatchAccount, "/pools/{}/stopResize"}, stopPoolResize},
      {"POST", {inBatchAccount, "/pools/{}/disableAutoScale"}, disablePoolAutoScale},
  });
  return routes;
}

}  // namespace batchite::api::management
