#include "api/management/batch_accounts.hpp"

#include <algorithm>
#include <array>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/batch/call.hpp"
#include "api/http/azure_hosts.hpp"
#include "api/management/account_settings.hpp"
#include "api/management/long_operations.hpp"
#include "api/management/paging.hpp"
#include "api/management/resource_groups.hpp"

namespace batchite::api::management {
namespace {

constexpr std::string_view accountType = "Microsoft.Batch/batchAccounts";

std::string accountEndpoint(const Call& call, const AccountRecord& record) {
  std::string_view host = call.request.header("Host").value_or("localhost");
  if (isAzureHost(host)) {
    return fmt::format("{}.{}.{}", record.account->name(), record.location, batchDomain);
  }
  if (record.account->port == call.exchange.port) return std::string(host);
  if (!host.ends_with(']')) host = host.substr(0, host.rfind(':'));
  return fmt::format("{}:{}", host, record.account->port);
}

void addQuotas(Json& properties, const scheduler::Settings& settings) {
  const scheduler::Quota& quota = settings.quota;
  properties["dedicatedCoreQuota"] = quota.dedicatedCores;
  properties["lowPriorityCoreQuota"] = quota.lowPriorityCores;
  properties["poolQuota"] = quota.pools;
  properties["activeJobAndJobScheduleQuota"] = quota.activeJobs;
  properties["dedicatedCoreQuotaPerVMFamilyEnforced"] = true;
  // A family with no limit of its own has the account's.
  ById<int> families = quota.familyCores;
  for (const auto* sizes : {&settings.vmSizes, &scheduler::knownVmSizes()}) {
    for (const auto& size : *sizes) families.emplace(size.family, quota.dedicatedCores);
  }
  for (const auto& [name, cores] : families) {
    properties["dedicatedCoreQuotaPerVMFamily"].push_back({{"name", name}, {"coreQuota", cores}});
  }
}

Json describeAccount(const Call& call, const AccountRecord& record) {
  Json json = Json::parse(record.settings);
  json["id"] = record.id;
  json["name"] = record.account->name();
  json["type"] = accountType;
  json["location"] = record.location;
  Json& properties = json["properties"];
  properties["accountEndpoint"] = accountEndpoint(call, record);
  properties["nodeManagementEndpoint"] = accountEndpoint(call, record);
  properties["provisioningState"] = "Succeeded";
  properties["privateEndpointConnections"] = Json::array();
  addQuotas(properties, record.state().settings);
  return json;
}

void storeSettings(AccountRecord& record, const Json& settings) {
  const Json& modes = settings["properties"]["allowedAuthenticationModes"];
  const auto allows = [&](const char* mode) {
    return std::find(modes.begin(), modes.end(), Json(mode)) != modes.end();
  };
  record.account->takesSharedKey = allows("SharedKey");
  record.account->takesEntraTokens = allows("AAD");
  record.account->takesTaskTokens = allows("TaskAuthenticationToken");
  record.settings = settings.dump();
  record.modified = record.state().nextStamp();
}

AccountRecord& addAccount(ResourceGroup& group, BatchAccount& account, std::string location,
                          const Json& settings) {
  AccountRecord& record = group.holdings<HeldAccounts>().records[account.name()];
  record.account = &account;
  record.id = fmt::format("{}/providers/{}/{}", group.id, accountType, account.name());
  record.location = std::move(location);
  storeSettings(record, settings);
  for (const auto& [id, given] : record.state().settings.applications) {
    ApplicationRecord& application = record.applications[id] = {.modified = record.modified};
    if (!given.defaultVersion.empty()) application.defaultVersion = given.defaultVersion;
    for (const std::string& version : given.versions) {
      application.packages[version] = {record.modified, "zip", record.state().created};
    }
  }
  return record;
}

Response accountAnswer(const Call& call, const AccountRecord& record) {
  Response response = jsonAnswer(describeAccount(call, record));
  response.headers.push_back({"ETag", '"' + batch::eTagOf(record.modified) + '"'});
  return response;
}

/// Why a new account cannot have this name.
std::optional<ArmError> objectionToName(const Call& call, const std::string& name) {
  if (name.size() < 3 || name.size() > 24) {
    return ArmError(400, "InvalidAccountName",
                    "Account name must be at least 3 characters and at most 24 characters.");
  }
  if (!isSpeltWith(name) || name != lower(name)) {
    return ArmError(400, "InvalidAccountName",
                    "Account name can contain only lowercase letters and numbers.");
  }
  if (call.accounts.find(name) != nullptr) {
    return ArmError(409, "AccountAlreadyExists",
                    "An account named '" + name + "' is already in use.");
  }
  return std::nullopt;
}

BatchAccount& openAccount(const Call& call, const std::string& name) {
  if (const auto objection = objectionToName(call, name)) throw ArmError(*objection);
  std::size_t count = 0;
  for (auto& [id, group] : call.groups) count += group.holdings<HeldAccounts>().records.size();
  if (count >= batchAccountQuota) {
    throw ArmError(
        409, "SubscriptionQuotaExceeded",
        "The regional Batch account quota for the specified subscription has been reached.");
  }
  try {
    return call.accounts.open(name);
  } catch (const std::runtime_error& error) {
    throw ArmError(409, "AccountCreationFailed", error.what());
  }
}

Response putAccount(const Call& call) {
  ResourceGroup& group = groupOf(call);
  const Json body = parseBody(call.request.body);
  const std::string location = locationOf(body);
  const Json settings = changeAccountSettings(defaultAccountSettings(), body, call.exchange.time);
  const std::string& name = call.parameters[2];
  if (!group.holdings<HeldAccounts>().records.contains(name)) {
    const AccountRecord& added = addAccount(group, openAccount(call, name), location, settings);
    return call.operations.begin(
        call, {.resultPath = added.id + "/operationResults/" + call.exchange.requestId,
               .awaited = {Awaited::Kind::account}});
  }
  AccountRecord& record = accountOf(call);
  if (record.location != location) {
    throw ArmError(409, "InvalidResourceLocation",
                   fmt::format("The resource '{}' already exists in location '{}' in resource "
                               "group '{}'. A resource with the same name cannot be created in "
                               "location '{}'. Please select a new resource name.",
                               name, record.location, group.name, location));
  }
  storeSettings(record, settings);
  return accountAnswer(call, record);
}

Response patchAccount(const Call& call) {
  AccountRecord& record = accountOf(call);
  storeSettings(record, changeAccountSettings(Json::parse(record.settings),
                                              parseBody(call.request.body), call.exchange.time));
  return accountAnswer(call, record);
}

Response deleteAccount(const Call& call) {
  auto& records = groupOf(call).holdings<HeldAccounts>().records;
  const auto found = records.find(call.parameters[2]);
  if (found == records.end()) return {.status = 204};
  if (found->second.account == &call.accounts.home()) {
    throw ArmError(409, "ScopeLocked",
                   "This is batchite's default account. It cannot be deleted, because it holds the "
                   "port that the emulator answers on.");
  }
  const std::string path = fmt::format(
      "{}/providers/Microsoft.Batch/locations/{}/accountOperationResults/{}-{}",
      call.subscriptionId(), found->second.location, found->first, call.exchange.requestId);
  call.accounts.close(*found->second.account);
  records.erase(found);
  return call.operations.begin(call, {.resultPath = path});
}

Response listAccounts(const Call& call) {
  std::vector<Json> all;
  for (ResourceGroup* group : groupsOf(call)) {
    for (Json& account : group->holdings<HeldAccounts>().resources(call)) {
      all.push_back(std::move(account));
    }
  }
  return listAnswer(call, std::move(all));
}

BatchAccount& keyHolder(const Call& call) {
  BatchAccount& account = *accountOf(call).account;
  if (!account.takesSharedKey) {
    throw ArmError(409, "SharedKeyAuthenticationNotAllowed",
                   "The account's allowedAuthenticationModes do not include SharedKey.");
  }
  return account;
}

Response listKeys(const Call& call) {
  const BatchAccount& account = keyHolder(call);
  return jsonAnswer({{"accountName", account.name()},
                     {"primary", account.key(0).text()},
                     {"secondary", account.key(1).text()}});
}

Response regenerateKey(const Call& call) {
  BatchAccount& account = keyHolder(call);
  const auto name = wordAt(parseBody(call.request.body), "keyName", {"Primary", "Secondary"});
  if (!name) throw missingProperty("keyName");
  account.regenerateKey(name == "Primary" ? 0 : 1);
  return listKeys(call);
}

Response syncAutoStorageKeys(const Call& call) {
  AccountRecord& record = accountOf(call);
  Json settings = Json::parse(record.settings);
  if (!settings["properties"].contains("autoStorage")) {
    throw ArmError(409, "AccountNotEnabledForAutoStorage", "The account has no autoStorage.");
  }
  settings["properties"]["autoStorage"]["lastKeySync"] = formatTime(call.exchange.time);
  storeSettings(record, settings);
  return {.status = 204};
}

Response checkNameAvailability(const Call& call) {
  const Json body = parseBody(call.request.body);
  if (!wordAt(body, "type", {accountType})) throw missingProperty("type");
  const auto objection = objectionToName(call, requiredTextAt(body, "name"));
  Json answer{{"nameAvailable", !objection}};
  if (objection) {
    answer["reason"] = objection->status == 409 ? "AlreadyExists" : "Invalid";
    answer["message"] = objection->what();
  }
  return jsonAnswer(answer);
}

}  // namespace

std::vector<Json> HeldAccounts::resources(const Call& call) const {
  std::vector<Json> all;
  for (const auto& [name, record] : records) all.push_back(describeAccount(call, record));
  return all;
}

void HeldAccounts::release(const Call& call) {
  for (const auto& [name, record] : records) call.accounts.close(*record.account);
}

Response getAccount(const Call& call) {
  return accountAnswer(call, accountOf(call));
}

AccountRecord& accountOf(const Call& call) {
  auto& records = groupOf(call).holdings<HeldAccounts>().records;
  const auto found = records.find(call.parameters.at(2));
  if (found == records.end()) throw resourceNotFound(call, accountType);
  return found->second;
}

void addHomeAccount(ResourceGroup& group, BatchAccount& home) {
  Json settings = defaultAccountSettings();
  if (const std::string linked = home.host().storage().linkedAccount(); !linked.empty()) {
    Json body;
    body["properties"]["autoStorage"]["storageAccountId"] =
        fmt::format("{}/providers/Microsoft.Storage/storageAccounts/{}", group.id, linked);
    settings = changeAccountSettings(std::move(settings), body, home.host().account().created);
  }
  addAccount(group, home, group.location, settings);
}

Json describeChild(const std::string& parentId, std::string_view type, const std::string& name,
                   Time modified) {
  return {{"id", fmt::format("{}/{}/{}", parentId, type.substr(type.rfind('/') + 1), name)},
          {"name", name},
          {"type", fmt::format("{}/{}", accountType, type)},
          {"etag", "W/\"" + batch::eTagOf(modified) + '"'},
          {"properties", Json::object()}};
}

Response childAnswer(const Json& child) {
  Response response = jsonAnswer(child);
  response.headers.push_back({"ETag", child["etag"]});
  return response;
}

std::span<const Route> batchAccountRoutes() {
  static constexpr auto routes = std::to_array<Route>({
      {"PUT", inBatchAccount, "", putAccount},
      {"GET", inBatchAccount, "", getAccount},
      {"PATCH", inBatchAccount, "", patchAccount},
      {"DELETE", inBatchAccount, "", deleteAccount},
      {"POST", inBatchAccount, "/listKeys", listKeys},
      {"POST", inBatchAccount, "/regenerateKeys", regenerateKey},
      {"POST", inBatchAccount, "/syncAutoStorageKeys", syncAutoStorageKeys},
      {"GET", inGroup, "/providers/Microsoft.Batch/batchAccounts", listAccounts},
      {"GET", inSubscription, "/providers/Microsoft.Batch/batchAccounts", listAccounts},
      {"POST", inSubscription, "/providers/Microsoft.Batch/locations/{}/checkNameAvailability",
       checkNameAvailability},
  });
  return routes;
}

}  // namespace batchite::api::management
