#include "api/management/account_settings.hpp"

#include <string>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/auth/tokens.hpp"
#include "api/management/arm_error.hpp"

namespace batchite::api::management {
namespace {

void requireResourceId(const std::string& id, std::string_view path) {
  if (startsWithNoCase(id, "/subscriptions/") || startsWithNoCase(id, "/providers/")) return;
  throw ArmError(400, "LinkedInvalidPropertyId",
                 fmt::format("Property id '{}' at path '{}' is invalid. Expect fully qualified "
                             "resource Id that start with '/subscriptions/{{subscriptionId}}' or "
                             "'/providers/{{resourceProviderNamespace}}/'.",
                             id, path));
}

std::string resourceIdAt(const Json& body, std::string_view path) {
  std::string id = requiredTextAt(body, path);
  requireResourceId(id, path);
  return id;
}

Json readAutoStorage(const Json& body, Time now) {
  Json storage;
  storage["storageAccountId"] = resourceIdAt(body, "properties.autoStorage.storageAccountId");
  storage["authenticationMode"] = wordAt(body, "properties.autoStorage.authenticationMode",
                                         {"StorageKeys", "BatchAccountManagedIdentity"})
                                      .value_or("StorageKeys");
  storage["lastKeySync"] = formatTime(now);
  if (const auto id = textAt(body, "properties.autoStorage.nodeIdentityReference.resourceId")) {
    storage["nodeIdentityReference"]["resourceId"] = *id;
  }
  return storage;
}

Json readEncryption(const Json& body) {
  Json encryption;
  encryption["keySource"] =
      wordAt(body, "properties.encryption.keySource", {"Microsoft.Batch", "Microsoft.KeyVault"})
          .value_or("Microsoft.Batch");
  if (encryption["keySource"] == "Microsoft.KeyVault") {
    encryption["keyVaultProperties"]["keyIdentifier"] =
        requiredTextAt(body, "properties.encryption.keyVaultProperties.keyIdentifier");
  }
  return encryption;
}

Json readAuthenticationModes(const Json& given) {
  Json modes = Json::array();
  for (const Json& mode : given) {
    const auto word = wordAt({{"allowedAuthenticationModes", mode}}, "allowedAuthenticationModes",
                             {"SharedKey", "AAD", "TaskAuthenticationToken"});
    if (word) modes.push_back(*word);
  }
  return modes;
}

void changeProperties(Json& properties, const Json& body, Time now) {
  const auto has = [&](const std::string& name) {
    return !objectAt(body, "properties." + name).empty();
  };
  if (has("autoStorage")) properties["autoStorage"] = readAutoStorage(body, now);
  if (has("encryption")) properties["encryption"] = readEncryption(body);
  if (has("networkProfile")) {
    properties["networkProfile"] = objectAt(body, "properties.networkProfile");
  }
  if (has("keyVaultReference")) {
    properties["keyVaultReference"] = {
        {"id", resourceIdAt(body, "properties.keyVaultReference.id")},
        {"url", requiredTextAt(body, "properties.keyVaultReference.url")}};
  }
  if (const auto mode =
          wordAt(body, "properties.poolAllocationMode", {"BatchService", "UserSubscription"})) {
    properties["poolAllocationMode"] = *mode;
  }
  if (const auto access = wordAt(body, "properties.publicNetworkAccess",
                                 {"Enabled", "Disabled", "SecuredByPerimeter"})) {
    properties["publicNetworkAccess"] = *access;
  }
  if (const Json& modes = arrayAt(body, "properties.allowedAuthenticationModes"); !modes.empty()) {
    properties["allowedAuthenticationModes"] = readAuthenticationModes(modes);
  }
  if (properties["poolAllocationMode"] == "UserSubscription" &&
      !properties.contains("keyVaultReference")) {
    throw missingProperty("properties.keyVaultReference");
  }
}

}  // namespace

Json defaultAccountSettings() {
  return Json::parse(R"({
    "identity": {"type": "None"},
    "properties": {
      "poolAllocationMode": "BatchService",
      "publicNetworkAccess": "Enabled",
      "encryption": {"keySource": "Microsoft.Batch"},
      "allowedAuthenticationModes": ["SharedKey", "AAD", "TaskAuthenticationToken"]}})");
}

Json changeAccountSettings(Json settings, const Json& body, Time now) {
  if (const Json& tags = tagsOf(body); !tags.is_null()) settings["tags"] = tags;
  if (Json given = readIdentity(body, true); !given.is_null()) {
    settings["identity"] = std::move(given);
  }
  changeProperties(settings["properties"], body, now);
  return settings;
}

Json readIdentity(const Json& body, bool maySystemAssign) {
  if (objectAt(body, "identity").empty()) return {};
  const auto type = maySystemAssign
                        ? wordAt(body, "identity.type", {"SystemAssigned", "UserAssigned", "None"})
                        : wordAt(body, "identity.type", {"UserAssigned", "None"});
  if (!type) throw missingProperty("identity.type");
  Json result{{"type", *type}};
  if (type == "SystemAssigned") {
    result["principalId"] = identity::principalId;
    result["tenantId"] = identity::tenantId;
  } else if (type == "UserAssigned") {
    constexpr std::string_view path = "identity.userAssignedIdentities";
    if (objectAt(body, path).empty()) throw missingProperty(path);
    for (const auto& assigned : objectAt(body, path).items()) {
      requireResourceId(assigned.key(), path);
      result["userAssignedIdentities"][assigned.key()] = {{"principalId", identity::principalId},
                                                          {"clientId", identity::principalId}};
    }
  }
  return result;
}

}  // namespace batchite::api::management
