// Storage accounts. Their blobs are in the linked storage, and they have no other service.

#include <array>
#include <optional>
#include <set>
#include <string>
#include <utility>

#include <fmt/format.h>

#include "api/management/bodies.hpp"
#include "api/ports/host.hpp"
#include "api/resources/address.hpp"
#include "api/resources/operations.hpp"
#include "api/resources/providers.hpp"
#include "base/base64.hpp"
#include "base/crypto.hpp"

namespace batchite::api::management::resources {
namespace {

constexpr std::string_view storageType = "Microsoft.Storage/storageAccounts";
constexpr std::string_view containerType =
    "Microsoft.Storage/storageAccounts/blobServices/containers";
constexpr std::string_view blobCure =
    "For its blobs, use --azurite with --storage-name and its name, or with --intercept.";

AccountStorage& linkedStorage(const Call& call) {
  return call.accounts.home().host().storage();
}

/// Empty if it has none.
std::string blobEndpointOf(const Call& call, const std::string& name) {
  return linkedStorage(call).accessTo(name).value_or(StorageAccess()).blobEndpoint;
}

/// The record that stands for the linked account is there from the start.
bool isLinked(const Json& account) {
  return account.contains("isLinked");
}

/// Why a new account cannot have this name. The linked account's name counts as free, so that a
/// deployment can create the account that the options name.
std::optional<ArmError> objectionToStorageName(const Call& call, const std::string& name) {
  if (name.size() < 3 || name.size() > 24 || !isSpeltWith(name) || name != lower(name)) {
    return ArmError(400, "AccountNameInvalid",
                    name +
                        " is not a valid storage account name. It must have 3 to 24 "
                        "lower-case letters and numbers.");
  }
  std::optional<ArmError> objection;
  call.records.forEach(storageType, "", [&](const std::string& id, const Json& account) {
    if (nameIn(id) != name || isLinked(account)) return;
    objection.emplace(409, "StorageAccountAlreadyTaken",
                      "The storage account named " + name + " is already taken.");
  });
  return objection;
}

void completeStorageAccount(Draft& draft, Time now) {
  const std::string sku = textAt(draft.body, "/sku/name");
  draft.body["sku"]["tier"] = sku.substr(0, sku.find_first_of("V_"));
  Json& properties = draft.body["properties"];
  properties["primaryLocation"] = textAt(draft.body, "/location");
  properties["creationTime"] =
      draft.before != nullptr ? textAt(*draft.before, "/properties/creationTime") : formatTime(now);
}

std::string whereBlobsAre(const Call& call, const std::string& name) {
  if (blobEndpointOf(call, name).empty())
    return fmt::format("Its endpoints serve nothing. {}", blobCure);
  if (linkedStorage(call).holderOf(name) == name)
    return "Its blobs are in the linked storage, which ignores this account's settings.";
  return "It shares the linked account's containers and settings, so deleting it or a container "
         "here removes no blob. For its own, use --azurite with --storage-name and its name.";
}

void settleStorageAccount(const Call& call, Draft& draft) {
  if (draft.before == nullptr) {
    if (const auto objection = objectionToStorageName(call, draft.name)) throw ArmError(*objection);
  } else if (isLinked(*draft.before)) {
    draft.body["isLinked"] = true;
  }
  if (textAt(draft.body, "/sku/name").empty()) {
    throw ArmError(400, "AccountTypeMissing", "The sku.name field is missing from the request.");
  }
  completeStorageAccount(draft, call.exchange.time);
  noticeEchoed(call, draft.id, whereBlobsAre(call, lower(draft.name)));
}

void releaseStorageAccount(const Call& call, const std::string& id, const Json& account) {
  if (isLinked(account)) {
    throw ArmError(409, "ScopeLocked",
                   "This is batchite's linked storage, which cannot be deleted.");
  }
  awaitsRemovalOfContainers(call, id);
}

/// A service that is not emulated still gets a URL on the emulator, so that no client tries
/// Azure's.
void showEndpoints(const Call& call, Json& account) {
  const std::string name = textAt(account, "/name");
  Json& endpoints = account["properties"]["primaryEndpoints"] = Json::object();
  for (const char* service : {"blob", "dfs", "file", "queue", "table", "web"}) {
    endpoints[service] =
        fmt::format("{}/{}/{}/{}/", call.exchange.base, absentStorageRoot, name, service);
  }
  if (const std::string blob = blobEndpointOf(call, name); !blob.empty()) endpoints["blob"] = blob;
}

/// The names of a container's storage account, and its own.
NameValue namesOfContainer(std::string_view id) {
  const std::string path = lower(id);
  return {nameIn(path.substr(0, path.rfind("/blobservices/default/containers/"))), nameIn(path)};
}

/// Asks storage, or gives its answer. Empty while the answer is to come, or if none is linked.
std::optional<StorageOutcome> askAboutContainers(const Call& call, PackageErrand::Kind kind,
                                                 NameValues containers) {
  StorageTurn* turn = call.storageTurn;
  if (turn == nullptr || linkedStorage(call).linkedAccount().empty()) return std::nullopt;
  if (!turn->outcome) {
    turn->errand = {.kind = kind, .containers = std::move(containers)};
  } else if (!turn->outcome->failure.empty()) {
    throw ArmError(409, "ContainerOperationFailure",
                   "The linked storage cannot be used: " + turn->outcome->failure);
  }
  return turn->outcome;
}

void settleContainer(const Call& call, Draft& draft) {
  const std::string& name = draft.name;
  if (name.size() < 3 || name != lower(name) ||
      ('-' + name + '-').find("--") != std::string::npos) {
    throw ArmError(400, "ContainerOperationFailure",
                   "A container's name must have 3 to 63 lower-case letters, numbers and single "
                   "inner hyphens.");
  }
  const auto outcome =
      askAboutContainers(call, PackageErrand::Kind::makeContainers, {namesOfContainer(draft.id)});
  draft.body["madeHere"] = (outcome && !outcome->found) ||
                           (draft.before != nullptr && draft.before->value("madeHere", false));
  if (!equalNoCase(textAt(draft.body, "/properties/publicAccess"), "None")) {
    noticeEchoed(call, draft.id, "The container stays private, whatever its publicAccess says.");
  }
}

void releaseContainer(const Call& call, const std::string& id, const Json& /*container*/) {
  awaitsRemovalOfContainers(call, id);
}

/// The linked account has only one key, which is given as both keys.
Response listStorageKeys(const Call& call) {
  const std::string id = existingScope(call, std::span(call.target.segments).first(8));
  const auto access = linkedStorage(call).accessTo(nameIn(id));
  const std::string key = access ? access->key : encodeBase64(sha256(id) + sha256(nameIn(id)));
  const std::string created =
      textAt(*call.records.find(id)->second.body, "/properties/creationTime");
  return objectAnswer([&](JsonWriter& json) {
    json.key("keys").beginArray();
    for (const char* name : {"key1", "key2"}) {
      json.beginObject().member("keyName", name).member("value", key);
      json.member("permissions", "FULL").member("creationTime", created).endObject();
    }
    json.endArray();
  });
}

Response checkStorageName(const Call& call) {
  return availabilityAnswer(objectionToStorageName(call, textAt(readAnyResource(call), "/name")),
                            "AccountNameInvalid");
}

}  // namespace

void adoptLinkedStorage(Records& records, const std::string& homeGroupId, Host& home) {
  if (const std::string name = home.storage().linkedAccount(); !name.empty()) {
    const Kind& kind = *kindOf(storageType);
    Draft linked{homeGroupId, name, idOf(kind, homeGroupId, name)};
    linked.body = Json::parse(kind.defaults);
    linked.body.update(Json::parse(
        R"({"location": "eastus", "tags": {}, "sku": {"name": "Standard_LRS"}, "isLinked": true})"));
    completeStorageAccount(linked, home.account().created);
    if (records.find(linked.id) == nullptr) keep(records, kind, std::move(linked));
  }
}

void serveStorageNames(const Records& records, Host& home) {
  std::set<std::string> names;
  records.forEach(storageType, "",
                  [&](const std::string& id, const Json&) { names.insert(nameIn(id)); });
  home.storage().serveOnly(std::move(names));
}

bool awaitsRemovalOfContainers(const Call& call, const std::string& scope) {
  // Accounts can share the linked account's containers. So remove a container only if this scope
  // made it, and no account outside the scope has it too.
  NameValues made;
  std::set<std::pair<std::string, std::string>> others;
  const auto placeOf = [&](const NameValue& names) {
    return std::pair(linkedStorage(call).holderOf(names.name), names.value);
  };
  call.records.forEach(containerType, "", [&](const std::string& id, const Json& container) {
    if (!liesAt(id, scope)) {
      others.insert(placeOf(namesOfContainer(id)));
    } else if (container.value("madeHere", false)) {
      made.push_back(namesOfContainer(id));
    }
  });
  std::erase_if(made, [&](const NameValue& names) { return others.contains(placeOf(names)); });
  if (made.empty()) return false;
  askAboutContainers(call, PackageErrand::Kind::removeContainers, std::move(made));
  return call.storageTurn != nullptr && call.storageTurn->errand;
}

Response serveAbsentStorage(const Call& call) {
  // Terraform reads these for every account, and waits until they can be read.
  if (call.request.method == "GET" && call.query("restype") == "service" &&
      call.query("comp") == "properties") {
    return {.headers = {{"Content-Type", "application/xml"}},
            .body = R"(<?xml version="1.0" encoding="utf-8"?><StorageServiceProperties/>)"};
  }
  throw ArmError(
      501, "NotImplemented",
      fmt::format("batchite does not have this service of the storage account. {}", blobCure));
}

std::span<const Kind> storageKinds() {
  static constexpr auto kinds = std::to_array<Kind>({
      {.type = storageType,
       .defaults = R"({"kind": "StorageV2", "properties": {
           "accessTier": "Hot", "allowBlobPublicAccess": false, "allowCrossTenantReplication": false,
           "minimumTlsVersion": "TLS1_0", "supportsHttpsTrafficOnly": true,
           "privateEndpointConnections": [], "statusOfPrimary": "available",
           "networkAcls": {"bypass": "AzureServices", "defaultAction": "Allow", "ipRules": [],
                           "ipv6Rules": [], "virtualNetworkRules": []},
           "encryption": {"keySource": "Microsoft.Storage", "services": {
               "blob": {"keyType": "Account", "enabled": true},
               "file": {"keyType": "Account", "enabled": true}}}}})",
       .createdStatus = 200,
       .settle = settleStorageAccount,
       .release = releaseStorageAccount,
       .show = showEndpoints},
      {.type = "Microsoft.Storage/storageAccounts/blobServices",
       .place = Place::parent,
       .defaults = R"({"properties": {"cors": {"corsRules": []},
                                      "deleteRetentionPolicy": {"enabled": false}}})",
       .isImplied = true},
      {.type = "Microsoft.Storage/storageAccounts/fileServices",
       .place = Place::parent,
       .defaults = R"({"properties": {"cors": {"corsRules": []}}})",
       .isImplied = true},
      {.type = containerType,
       .place = Place::parent,
       .longestName = 63,
       .punctuation = "-",
       .defaults = R"({"properties": {"publicAccess": "None", "hasImmutabilityPolicy": false,
           "hasLegalHold": false, "defaultEncryptionScope": "$account-encryption-key",
           "denyEncryptionScopeOverride": false}})",
       .settle = settleContainer,
       .release = releaseContainer},
  });
  return kinds;
}

std::span<const Route> storageRoutes() {
  static constexpr auto routes = std::to_array<Route>({
      {"POST",
       {inGroup, "/providers/Microsoft.Storage/storageAccounts/{}/listKeys"},
       listStorageKeys},
      {"POST",
       {inSubscription, "/providers/Microsoft.Storage/checkNameAvailability"},
       checkStorageName},
  });
  return routes;
}

}  // namespace batchite::api::management::resources
