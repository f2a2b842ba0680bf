#include "api/management/account_settings.hpp"

#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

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

void settleAutoStorage(Value& storage, Time now) {
  requireResourceId(storage["storageAccountId"].text(), "properties.autoStorage.storageAccountId");
  if (!storage["nodeIdentityReference"]["resourceId"]) storage.take("nodeIdentityReference");
  storage.set("lastKeySync", formatTime(now));
}

void settleEncryption(Value& encryption) {
  if (encryption["keySource"].text() != "Microsoft.KeyVault") {
    encryption.take("keyVaultProperties");
  } else if (encryption["keyVaultProperties"]["keyIdentifier"].text().empty()) {
    throw missingProperty("properties.encryption.keyVaultProperties.keyIdentifier");
  }
}

void settleIdentity(Value& given) {
  const Value assigned = given.take("userAssignedIdentities");
  if (given["type"].text() == "SystemAssigned") {
    given.set("principalId", std::string(identity::principalId));
    given.set("tenantId", std::string(identity::tenantId));
  } else if (given["type"].text() == "UserAssigned") {
    constexpr std::string_view path = "identity.userAssignedIdentities";
    if (assigned.unknown().empty()) throw missingProperty(path);
    std::vector<Value::Unknown> identities;
    for (const Value::Unknown& entry : assigned.unknown()) {
      requireResourceId(entry.name, path);
      identities.push_back({entry.name, fmt::format(R"({{"clientId":"{0}","principalId":"{0}"}})",
                                                    identity::principalId)});
    }
    given.set("userAssignedIdentities", Value::Children{Value(std::move(identities))});
  }
}

}  // namespace

Value defaultAccountSettings() {
  Value settings(*bodies::putAccount.model);
  settings.child("identity").set("type", "None");
  Value& properties = settings.child("properties");
  properties.set("poolAllocationMode", "BatchService");
  properties.set("publicNetworkAccess", "Enabled");
  properties.child("encryption").set("keySource", "Microsoft.Batch");
  for (const char* mode : {"SharedKey", "AAD", "TaskAuthenticationToken"}) {
    properties.child("allowedAuthenticationModes").append(mode);
  }
  return settings;
}

Value changeAccountSettings(Value settings, const Value& body, Time now) {
  changeTagsAndIdentity(settings, body);
  Value& properties = settings.child("properties");
  for (const Value& given : body["properties"].children()) {
    // An empty object or list changes nothing.
    if (given.text().empty() && given.children().empty()) continue;
    Value& changed = properties.set(given.name(), given.data());
    if (given.name() == "autoStorage") settleAutoStorage(changed, now);
    if (given.name() == "encryption") settleEncryption(changed);
    if (given.name() == "keyVaultReference") {
      requireResourceId(given["id"].text(), "properties.keyVaultReference.id");
    }
  }
  if (properties["poolAllocationMode"].text() == "UserSubscription" &&
      !properties["keyVaultReference"]) {
    throw missingProperty("properties.keyVaultReference");
  }
  return settings;
}

void changeTagsAndIdentity(Value& settings, const Value& body) {
  if (body["tags"]) settings.set("tags", body["tags"].data());
  if (body["identity"]["type"]) settleIdentity(settings.set("identity", body["identity"].data()));
}

}  // namespace batchite::api::management
