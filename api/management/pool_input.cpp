// Translates ARM's body for a pool into the data plane's, which the data plane's reader then
// checks.

#include "api/management/pool_input.hpp"

#include <algorithm>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "api/auth/principals.hpp"
#include "api/batch/model/models.hpp"
#include "api/batch/model/validation.hpp"
#include "api/batch/pools/pool_input.hpp"
#include "api/management/account_settings.hpp"

namespace batchite::api::management {
namespace {

// What a client that sends back a pool as it read it will include.
constexpr std::string_view answeredMembers = "id|name|type|etag|systemData";
constexpr std::string_view answeredProperties =
    "lastModified|creationTime|provisioningState|provisioningStateTransitionTime|allocationState|"
    "allocationStateTransitionTime|currentDedicatedNodes|currentLowPriorityNodes|autoScaleRun|"
    "resizeOperationStatus|currentNodeCommunicationMode";
/// What the data plane's refusals call a pool.
constexpr std::string_view poolType = "Pool_Add";

/// The field of `model` that has this name in ARM, in any api-version.
const batch::Field* fieldOf(const batch::Field& model, std::string_view name) {
  const auto found = std::ranges::find_if(model.members, [&](const batch::Field& field) {
    return equalNoCase(field.nameIn(batch::Dialect::arm), name);
  });
  return found != model.members.end() ? &*found : nullptr;
}

/// Copies into `pool` the members of `part`, at any depth, that the data plane has at the top.
void flatten(const Value& part, const std::string& path, Value& pool) {
  for (const Value& member : part.children()) {
    const auto& own = pool.field()->members;
    if (std::ranges::find(own, member.name(), &batch::Field::name) != own.end()) {
      pool.set(member.name(), member.data());
    } else if (!member.children().empty()) {
      const std::string inner = path + std::string(member.name());
      if (const auto unknown = member.unknown(); !unknown.empty()) {
        const batch::Field* retired = fieldOf(*member.field(), unknown.front().name);
        throw retired != nullptr
            ? batch::unknownProperty(retired->name, poolType)
            : unknownMember(fmt::format("{}.{}", inner, unknown.front().name), member.name());
      }
      flatten(member, inner + '.', pool);
    }
  }
}

/// Returns a pool that holds only the unknown `properties` that a newer api-version may have.
Value poolOfNewerProperties(const Value& properties, batch::Version version) {
  const batch::Field& model = *batch::bodies::addPool.model;
  std::vector<Value::Unknown> newer;
  for (const Value::Unknown& member : properties.unknown()) {
    if (batch::findListed(answeredProperties, member.name)) continue;
    // The data plane dropped these members before ARM did, so ARM's clients still send them.
    if (equalNoCase(member.name, "applicationLicenses") && member.json == "[]") continue;
    const batch::Field* retired = fieldOf(*properties.field(), member.name);
    if (retired == nullptr && fieldOf(model, member.name) != nullptr) {
      throw unknownMember("properties." + member.name, "PoolProperties");
    }
    if (batch::echoesUnknown(retired != nullptr ? retired->name : member.name, poolType, version)) {
      newer.push_back(member);
    }
  }
  return newer.empty() ? Value(model) : Value(model, Value::Children{Value(std::move(newer))});
}

/// Turns each item's `id`, which is `prefix` and a name, into the data plane's member for that
/// name.
void idsToNames(Value& pool, const char* list, const char* member, const std::string& prefix) {
  Value given = pool.take(list);
  if (!given) return;
  Value& references = pool.child(list);
  for (Value item : given.children()) {
    const std::string id = item.take("id").text();
    if (!startsWithNoCase(id, prefix)) throw invalidSetting("id", "It must start with " + prefix);
    Value& reference = references.append();
    reference.apply(item);
    reference.set(member, id.substr(prefix.size()));
  }
}

/// What `properties` gives of the data plane's pool, with no defaults.
Value toDataPlane(Value properties, const std::string& accountId, batch::Version version) {
  if (properties["applicationLicenses"].children().empty()) properties.take("applicationLicenses");
  Value pool = poolOfNewerProperties(properties, version);
  const bool automatic = static_cast<bool>(properties["scaleSettings"]["autoScale"]);
  const bool fixed = static_cast<bool>(properties["scaleSettings"]["fixedScale"]);
  if (automatic && fixed) {
    throw invalidSetting("scaleSettings", "Only one of fixedScale and autoScale can be specified");
  }
  if (automatic || fixed) pool.set("enableAutoScale", automatic);
  if (const Value& mode = properties["interNodeCommunication"]) {
    pool.set("enableInterNodeCommunication", mode.text() == "Enabled");
  }
  flatten(properties, "properties.", pool);
  idsToNames(pool, "applicationPackageReferences", "applicationId",
             accountId + std::string(applicationsPath));
  idsToNames(pool, "certificateReferences", "thumbprint",
             accountId + std::string(certificatesPath));
  for (Value& reference : pool.itemsOf("certificateReferences")) {
    reference.set("thumbprintAlgorithm", "sha1");
  }
  return pool;
}

/// Fills in the scale settings that a PATCH leaves out.
void keepSizing(Value& wanted, const scheduler::Pool& pool) {
  if (!wanted.setDefault("enableAutoScale", pool.autoScaler.has_value()).flag()) {
    wanted.setDefault("targetDedicatedNodes", pool.target.dedicated);
    wanted.setDefault("targetLowPriorityNodes", pool.target.lowPriority);
    wanted.setDefault("resizeTimeout", pool.resizeTimeout);
  } else if (pool.autoScaler) {
    wanted.setDefault("autoScaleFormula", pool.autoScaler->settings.formula);
    wanted.setDefault("autoScaleEvaluationInterval", pool.autoScaler->settings.interval);
  }
}

/// An empty list, object or id is how a client says that the pool is to have none.
void dropEmptied(Value& pool) {
  if (Value* network = pool.find("networkConfiguration");
      network != nullptr && (*network)["subnetId"].text().empty()) {
    network->take("subnetId");
  }
  for (const batch::Field& field : pool.field()->members) {
    const Value& member = pool[field.name];
    const bool isEmptyMap = field.type == batch::FieldType::anyObject && member.text() == "{}";
    const bool hasChildren = field.isList || field.type == batch::FieldType::object;
    if (isEmptyMap || (hasChildren && member.children().empty())) pool.take(field.name);
  }
}

bool holdsSecret(const Value& value) {
  return (value.field() != nullptr && value.field()->isSecret) ||
         std::ranges::any_of(value.children(), holdsSecret);
}

/// An answer lacks secrets, and what its api-version cannot show. Terraform sends such an answer
/// back in each update, so an unchangeable member that matches the answer keeps its stored value.
void keepWhatWasReadBack(Value& pool, const Value& before, batch::Version version) {
  const auto shown = [&](const Value& member) {
    JsonWriter json;
    member.write(json, version);
    return json.take();
  };
  for (const Value& old : before.children()) {
    if (old.field() == nullptr || batch::findListed(batch::bodies::patchPool.only, old.name()))
      continue;
    const Value& given = pool[old.name()];
    if (given && !holdsSecret(given) && shown(given) == shown(old))
      pool.set(old.name(), old.data());
  }
}

/// The data plane lists the identities that ARM keeps by id.
void setIdentity(Value& pool, const Value& given) {
  pool.take("identity");
  if (given["type"].text() != "UserAssigned") return;
  JsonWriter json;
  json.beginObject().member("type", "UserAssigned").key("userAssignedIdentities").beginArray();
  for (const Value::Unknown& assigned : given["userAssignedIdentities"].unknown()) {
    json.beginObject().member("clientId", identity::clientIdOf(assigned.name));
    json.member("principalId", identity::principalIdOf(assigned.name));
    json.member("resourceId", assigned.name).endObject();
  }
  pool.set("identity", json.endArray().endObject().take());
}

}  // namespace

batch::Version dataPlaneVersionOf(const Call& call) {
  const std::string_view date = call.apiVersion().substr(0, 10);
  if (date < "2024-07-01") return batch::v2024_02;
  if (date < "2025-06-01") return batch::v2024_07;
  if (date < "2026-10-01") return batch::v2025_06;
  return batch::readVersion(date, accountOf(call).account->host());
}

WantedPool readWantedPool(const Call& call, const scheduler::Pool* existing) {
  const AccountRecord& account = accountOf(call);
  const batch::CheckContext context{account.account->host(), dataPlaneVersionOf(call),
                                    call.strictImages};
  refuseUnknownMembers(call, batch::bodies::armPool, {"Pool", answeredProperties});
  const Value body = readBody(call, batch::bodies::armPool, context.version, &context.host);
  for (const Value::Unknown& member : body.unknown()) {
    if (!batch::findListed(answeredMembers, member.name)) throw unknownMember(member.name, "Pool");
  }
  const bool patches = call.request.method == "PATCH";
  PoolExtras extras = patches ? account.extrasOf(*existing) : PoolExtras();
  changeTagsAndIdentity(extras.settings, {.body = body, .patches = patches});
  const Value& option = body["properties"]["scaleSettings"]["fixedScale"]["nodeDeallocationOption"];
  if (option) extras.deallocation = option.text();

  Value pool = patches ? batch::fromDocument(existing->configuration.document)
                       : Value(*batch::bodies::addPool.model);
  pool.apply(toDataPlane(body["properties"], account.id, context.version));
  pool.set("id", call.parameters[3]);
  if (patches) keepSizing(pool, *existing);
  dropEmptied(pool);
  setIdentity(pool, extras.settings["identity"]);
  batch::complete(pool);
  if (patches)
    keepWhatWasReadBack(pool, batch::fromDocument(existing->configuration.document),
                        context.version);
  return {batch::readPool(context, pool, existing != nullptr ? &existing->configuration : nullptr),
          std::move(extras)};
}

}  // namespace batchite::api::management
