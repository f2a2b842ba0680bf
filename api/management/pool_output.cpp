#include "api/management/pool_output.hpp"

#include <array>
#include <string>

#include "api/batch/pools/pool_output.hpp"
#include "api/management/pool_input.hpp"

namespace batchite::api::management {
namespace {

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

using PoolFilter = batch::Filterable<Pool>;
using batch::FilterKind;
using batch::FilterValue;

// clang-format off
constexpr auto filterablePoolProperties = std::to_array<PoolFilter>({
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

}  // namespace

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

std::vector<batch::FilterProperty> poolFilters() {
  std::vector<batch::FilterProperty> filters;
  filters.reserve(filterablePoolProperties.size());
  for (const PoolFilter& filter : filterablePoolProperties)
    filters.push_back({filter.name, filter.kind});
  return filters;
}

}  // namespace batchite::api::management
