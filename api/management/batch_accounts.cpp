#include "api/management/batch_accounts.hpp"

#include <algorithm>
#include <array>
#include <ranges>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>

#include "api/batch/call.hpp"
#include "api/batch/model/validation.hpp"
#include "api/http/azure_hosts.hpp"
#include "api/management/account_settings.hpp"
#include "api/management/answers.hpp"
#include "api/management/long_operations.hpp"
#include "api/management/profile.hpp"
#include "scheduler/account_commands.hpp"
#include "scheduler/notices.hpp"

namespace batchite::api::management {
namespace {

constexpr std::string_view answeredOfAccount =
    "accountEndpoint|nodeManagementEndpoint|provisioningState|privateEndpointConnections|"
    "dedicatedCoreQuota|lowPriorityCoreQuota|dedicatedCoreQuotaPerVMFamily|"
    "dedicatedCoreQuotaPerVMFamilyEnforced|poolQuota|activeJobAndJobScheduleQuota";

std::string accountIdIn(const ResourceGroup& group, std::string_view name) {
  return fmt::format("{}/providers/{}/{}", group.id, accountType, name);
}

std::string accountEndpoint(const Call& call, const AccountRecord& record) {
  std::string_view host = call.request.header("Host").value_or("localhost");
  if (isAzureHost(host)) {
    return fmt::format("{}.{}.{}", record.account->name(), record.location, batchDomain);
  }
  if (record.account->port == call.exchange.port) return std::string(host);
  if (!host.ends_with(']')) host = host.substr(0, host.rfind(':'));
  return fmt::format("{}:{}", host, record.account->port);
}

void writeQuotas(JsonWriter& json, const AccountRecord& record) {
  const scheduler::Settings& settings = record.state().settings;
  const scheduler::Quota& quota = settings.quota;
  json.member("poolQuota", quota.pools).member("activeJobAndJobScheduleQuota", quota.activeJobs);
  // The cores of such an account are counted by its subscription.
  if (record.settings["properties"]["poolAllocationMode"].text() == "UserSubscription") return;
  json.member("dedicatedCoreQuota", quota.dedicatedCores);
  json.member("lowPriorityCoreQuota", quota.lowPriorityCores);
  json.member("dedicatedCoreQuotaPerVMFamilyEnforced", true);
  // A family with no limit of its own has the account's.
  ById<int> families = quota.familyCores;
  for (const auto* sizes : {&settings.vmSizes, &scheduler::knownVmSizes()}) {
    for (const auto& size : *sizes) families.emplace(size.family, quota.dedicatedCores);
  }
  json.key("dedicatedCoreQuotaPerVMFamily").beginArray();
  for (const auto& [name, cores] : families) {
    json.beginObject().member("name", name).member("coreQuota", cores).endObject();
  }
  json.endArray();
}

Description describeAccount(const Call& call, const AccountRecord& record) {
  Description item{record.id, record.account->name(), std::string(accountType)};
  item.others = [&](JsonWriter& json) {
    json.member("location", record.location);
    writeMember(json, record.settings["tags"]);
    writeMember(json, record.settings["identity"]);
  };
  item.properties = [&](JsonWriter& json) {
    const std::string endpoint = accountEndpoint(call, record);
    json.member("accountEndpoint", endpoint).member("nodeManagementEndpoint", endpoint);
    json.member("provisioningState", "Succeeded").key("privateEndpointConnections").raw("[]");
    record.settings["properties"].writeMembers(json, batch::later);
    writeQuotas(json, record);
  };
  return item;
}

void storeSettings(AccountRecord& record, const Value& settings) {
  const auto modes = settings["properties"]["allowedAuthenticationModes"].children();
  const auto allows = [&](const char* mode) {
    return modes.empty() || std::ranges::find(modes, mode, &Value::text) != modes.end();
  };
  record.account->takesSharedKey = allows("SharedKey");
  record.account->takesEntraTokens = allows("AAD");
  record.account->takesTaskTokens = allows("TaskAuthenticationToken");
  record.settings = settings;
  shareProfile(record);
  record.modified = record.commands().run(scheduler::takeStamp);
}

AccountRecord& addAccount(ResourceGroup& group, BatchAccount& account, std::string location,
                          const Value& settings) {
  AccountRecord& record = group.holdings<HeldAccounts>().records[account.name()];
  record.account = &account;
  record.id = account.resourceId = accountIdIn(group, account.name());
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
  Response response = itemAnswer(describeAccount(call, record));
  response.headers.add({"ETag", '"' + batch::eTagOf(record.modified) + '"'});
  return response;
}

/// Why a new account cannot have this name.
std::optional<ArmError> objectionToName(const Call& call, const std::string& name) {
  if (name.size() < 3 || name.size() > 24) {
    return batchRefusal(400, "InvalidAccountName",
                        "Account name must be at least 3 characters and at most 24 characters.");
  }
  if (!isSpeltWith(name) || name != lower(name)) {
    return batchRefusal(400, "InvalidAccountName",
                        "Account name can contain only lowercase letters and numbers.");
  }
  if (call.accounts.find(name) != nullptr) {
    return batchRefusal(409, "AccountAlreadyExists",
                        "An account named '" + name + "' is already in use.");
  }
  return std::nullopt;
}

BatchAccount& openAccount(const Call& call, const std::string& name) {
  if (const auto objection = objectionToName(call, name)) throw ArmError(*objection);
  std::size_t count = 0;
  for (auto& [id, group] : call.groups) count += group.holdings<HeldAccounts>().records.size();
  if (count >= batchAccountQuota) {
    throw batchRefusal(
        409, "SubscriptionQuotaExceeded",
        "The regional Batch account quota for the specified subscription has been reached.");
  }
  try {
    return call.accounts.open(name);
  } catch (const std::runtime_error& error) {
    throw batchRefusal(409, "AccountCreationFailed", error.what());
  }
}

Response updateAccount(const Call& call, AccountRecord& record, const Value& settings) {
  const auto modeOf = [](const Value& some) {
    return some["properties"]["poolAllocationMode"].text();
  };
  // The default account may change its mode, because it cannot be deleted and made again.
  if (modeOf(settings) != modeOf(record.settings) && record.account != &call.accounts.home()) {
    throw cannotBeUpdated("poolAllocationMode", "It is fixed when the account is created.");
  }
  storeSettings(record, settings);
  return accountAnswer(call, record);
}

/// Tools send the defaults of these settings, and the emulator behaves as the defaults say. So only
/// other values leave a notice.
void noticeEchoedSettings(const Call& call, const Value& body) {
  const Value& given = body["properties"];
  const auto notice = [&](std::string_view name) {
    call.accounts.home().host().notice(
        {notices::onlyEchoed, "account " + call.parameters[2],
         fmt::format("{} is echoed, but has no effect here.", name)});
  };
  if (const Value& access = given["publicNetworkAccess"]; access && access.text() != "Enabled") {
    notice(access.name());
  }
  if (!given["networkProfile"].unknown().empty()) notice("networkProfile");
  if (given["encryption"]["keySource"].text() == "Microsoft.KeyVault") notice("encryption");
}

Response putAccount(const Call& call) {
  ResourceGroup& group = groupOf(call);
  const Value body =
      readBatchBody(call, bodies::putAccount, {"BatchAccountCreateParameters", answeredOfAccount});
  noticeEchoedSettings(call, body);
  const std::string location = regionName(body["location"].text());
  const std::string& name = call.parameters[2];
  const Value settings = changeAccountSettings(
      defaultAccountSettings(), {body, accountIdIn(group, name)}, call.exchange.time);
  if (!group.holdings<HeldAccounts>().records.contains(name)) {
    const AccountRecord& added = addAccount(group, openAccount(call, name), location, settings);
    return call.operations.begin(
        call, {.resultPath = added.id + "/operationResults/" + call.exchange.requestId,
               .awaited = {Awaited::Kind::account}});
  }
  AccountRecord& record = accountOf(call);
  if (record.location != location) throw wrongLocation(name, record.location, group.name, location);
  return updateAccount(call, record, settings);
}

Response patchAccount(const Call& call) {
  AccountRecord& record = accountOf(call);
  const Value body = readBatchBody(call, bodies::patchAccount,
                                   {"BatchAccountUpdateParameters", answeredOfAccount});
  noticeEchoedSettings(call, body);
  return updateAccount(call, record,
                       changeAccountSettings(record.settings, {body, record.id, /*patches=*/true},
                                             call.exchange.time));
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
  call.records.erase(found->second.id);
  records.erase(found);
  return call.operations.begin(call, {.resultPath = path});
}

Response listAccounts(const Call& call) {
  return listAnswer(call, resourcesOf<HeldAccounts>(call));
}

BatchAccount& keyHolder(const Call& call) {
  BatchAccount& account = *accountOf(call).account;
  if (account.host().account().settings.profile.inUserSubscription) {
    throw ArmError(409, "SharedKeyAuthenticationNotAllowed",
                   "An account in a user's subscription has no keys.");
  }
  if (!account.takesSharedKey) {
    throw batchRefusal(409, "SharedKeyAuthenticationNotAllowed",
                       "The account's allowedAuthenticationModes do not include SharedKey.");
  }
  return account;
}

Response listKeys(const Call& call) {
  const BatchAccount& account = keyHolder(call);
  return objectAnswer([&](JsonWriter& json) {
    json.member("accountName", account.name());
    json.member("primary", account.key(0).text()).member("secondary", account.key(1).text());
  });
}

Response regenerateKey(const Call& call) {
  BatchAccount& account = keyHolder(call);
  const Value body =
      readBatchBody(call, bodies::regenerateKey, {"BatchAccountRegenerateKeyParameters"});
  account.regenerateKey(body["keyName"].text() == "Primary" ? 0 : 1);
  return listKeys(call);
}

Response syncAutoStorageKeys(const Call& call) {
  AccountRecord& record = accountOf(call);
  Value* storage = record.settings.child("properties").find("autoStorage");
  if (storage == nullptr) {
    throw batchRefusal(409, "AccountNotEnabledForAutoStorage", "The account has no autoStorage.");
  }
  storage->set("lastKeySync", formatTime(call.exchange.time));
  record.modified = record.commands().run(scheduler::takeStamp);
  return {.status = 204};
}

Response checkNameAvailability(const Call& call) {
  const Value body = readBatchBody(call, bodies::checkName, {"CheckNameAvailabilityParameters"});
  return availabilityAnswer(objectionToName(call, body["name"].text()), "Invalid");
}

}  // namespace

PoolExtras AccountRecord::extrasOf(const scheduler::Pool& pool) const {
  const auto found = pools.find(pool.id);
  return found != pools.end() && found->second.serial == pool.serial ? found->second : PoolExtras();
}

std::vector<Description> HeldAccounts::resources(const Call& call) const {
  return describeEach(call, std::views::values(records), describeAccount);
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
  if (found != records.end()) return found->second;
  throw resourceNotFound(accountType, call.parameters[2], call.parameters[1]);
}

ResourceGroup makeHomeGroup(const std::string& subscription, const std::string& name,
                            BatchAccount& home) {
  ResourceGroup group{.id = fmt::format("/subscriptions/{}/resourceGroups/{}", subscription, name),
                      .name = name,
                      .location = "eastus",
                      .isHome = true};
  Value settings = defaultAccountSettings();
  if (const std::string linked = home.host().storage().linkedAccount(); !linked.empty()) {
    Value body(*bodies::putAccount.model);
    body.child("properties")
        .child("autoStorage")
        .set("storageAccountId",
             fmt::format("{}/providers/Microsoft.Storage/storageAccounts/{}", group.id, linked));
    batch::complete(body);
    settings = changeAccountSettings(std::move(settings), {body}, home.host().account().created);
  }
  addAccount(group, home, group.location, settings);
  return group;
}

BatchError cannotBeUpdated(std::string_view name, std::string reason) {
  static constexpr ErrorKind kind{
      400, "PropertyCannotBeUpdated",
      "A property that cannot be updated was specified as part of the request."};
  return BatchError(kind, {{"Reason", std::move(reason)},
                           {"PropertyName", std::string(name)},
                           {"PropertyPath", fmt::format("properties.{}", name)}});
}

Description describeChild(const std::string& parentId, std::string_view type,
                          const std::string& name, Time modified) {
  return {fmt::format("{}/{}/{}", parentId, type.substr(type.rfind('/') + 1), name), name,
          fmt::format("{}/{}", accountType, type), "W/\"" + batch::eTagOf(modified) + '"'};
}

std::span<const Route> batchAccountRoutes() {
  static constexpr auto routes = std::to_array<Route>({
      {"PUT", inBatchAccount, putAccount},
      {"GET", inBatchAccount, getAccount},
      {"PATCH", inBatchAccount, patchAccount},
      {"DELETE", inBatchAccount, deleteAccount},
      {"POST", {inBatchAccount, "/listKeys"}, listKeys},
      {"POST", {inBatchAccount, "/regenerateKeys"}, regenerateKey},
      {"POST", {inBatchAccount, "/syncAutoStorageKeys"}, syncAutoStorageKeys},
      {"GET", {inGroup, "/providers/Microsoft.Batch/batchAccounts"}, listAccounts},
      {"GET", {inSubscription, "/providers/Microsoft.Batch/batchAccounts"}, listAccounts},
      {"POST",
       {inSubscription, "/providers/Microsoft.Batch/locations/{}/checkNameAvailability"},
       checkNameAvailability},
  });
  return routes;
}

}  // namespace batchite::api::management
