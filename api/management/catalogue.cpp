// What can be looked up and not changed: the cloud, its subscriptions, providers, regions and
// sizes.

#include <array>
#include <cmath>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/auth/tokens.hpp"
#include "api/management/batch_accounts.hpp"
#include "api/management/paging.hpp"
#include "api/management/resource_groups.hpp"

namespace batchite::api::management {
namespace {

using scheduler::VmSize;

// clang-format off
constexpr std::array regionNames{
    "Australia East", "Brazil South", "Canada Central", "Central India", "Central US", "East Asia",
    "East US", "East US 2", "France Central", "Germany West Central", "Japan East", "Korea Central",
    "North Central US", "North Europe", "Norway East", "South Africa North", "South Central US",
    "Southeast Asia", "Sweden Central", "Switzerland North", "UAE North", "UK South", "UK West",
    "West Central US", "West Europe", "West US", "West US 2", "West US 3"};

constexpr std::array providerNames{
    "Microsoft.Batch", "Microsoft.BatchAI", "Microsoft.Compute", "Microsoft.Resources"};
// clang-format on

Response describeCloud(const Call& call) {
  const std::string root = call.exchange.base + '/';
  const Json cloud{
      {"name", "batchite"},
      {"resourceManager", root},
      {"batch", "https://batch.core.windows.net/"},
      {"portal", root},
      {"gallery", root},
      {"graph", root},
      {"graphAudience", root},
      {"microsoftGraphResourceId", root},
      {"suffixes", {{"storage", "core.windows.net"}, {"keyVaultDns", "vault.azure.net"}}},
      {"authentication",
       {{"loginEndpoint", call.exchange.base},
        {"audiences", Json::array({"https://management.core.windows.net/", root})},
        {"tenant", "common"},
        {"identityProvider", "AAD"}}}};
  return jsonAnswer(cloud);
}

Response listTenants(const Call& call) {
  const Json tenant{{"id", fmt::format("/tenants/{}", identity::tenantId)},
                    {"tenantId", identity::tenantId},
                    {"tenantCategory", "Home"},
                    {"displayName", "batchite"}};
  return listAnswer(call, std::vector<Json>(1, tenant));
}

Json describeSubscription(std::string_view id) {
  return {{"id", fmt::format("/subscriptions/{}", id)},
          {"subscriptionId", id},
          {"tenantId", identity::tenantId},
          {"displayName", "batchite"},
          {"state", "Enabled"}};
}

Response getSubscription(const Call& call) {
  return jsonAnswer(describeSubscription(call.parameters[0]));
}

/// Any id is accepted. Those that hold a resource group are listed.
Response listSubscriptions(const Call& call) {
  std::vector<Json> items;
  for (const auto& [groupId, group] : call.groups) {
    const auto rest = std::string_view(groupId).substr(inSubscription.find('{'));
    items.push_back(describeSubscription(rest.substr(0, rest.find('/'))));
  }
  return listAnswer(call, std::move(items));
}

Response listRegions(const Call& call) {
  std::vector<Json> items;
  for (const char* displayName : regionNames) {
    const std::string name = locationOf({{"location", displayName}});
    items.push_back({{"id", call.subscriptionId() + "/locations/" + name},
                     {"name", name},
                     {"type", "Region"},
                     {"displayName", displayName}});
  }
  return listAnswer(call, std::move(items));
}

Json describeProvider(const Call& call, const std::string& name) {
  return {{"id", call.subscriptionId() + "/providers/" + name},
          {"namespace", name},
          {"registrationState", "Registered"},
          {"resourceTypes", Json::array()}};
}

/// Every provider counts as registered, so that tools that register many can start.
Response getProvider(const Call& call) {
  return jsonAnswer(describeProvider(call, call.parameters[1]));
}

Response listProviders(const Call& call) {
  std::vector<Json> items;
  items.reserve(providerNames.size());
  for (const char* name : providerNames) items.push_back(describeProvider(call, name));
  return listAnswer(call, std::move(items));
}

/// The user's sizes take the place of the catalogue's.
ById<const VmSize*> allSizes(const Call& call) {
  ById<const VmSize*> sizes;
  for (const auto* list : {&std::as_const(call.accounts.home().host().account().settings.vmSizes),
                           &scheduler::knownVmSizes()}) {
    for (const VmSize& size : *list) sizes.emplace(size.name, &size);
  }
  return sizes;
}

/// This one list has no pages.
Response listComputeSizes(const Call& call) {
  std::vector<Json> items;
  for (const auto& [name, size] : allSizes(call)) {
    items.push_back({{"name", name},
                     {"numberOfCores", size->cores},
                     {"memoryInMB", std::llround(size->memoryGiB * 1024)}});
  }
  return pageAnswer(std::move(items));
}

Json describeSku(const VmSize& size) {
  Json sku{{"name", size.name}, {"familyName", size.family}};
  const auto add = [&](const char* name, double value) {
    sku["capabilities"].push_back({{"name", name}, {"value", fmt::format("{}", value)}});
  };
  add("vCPUs", size.cores);
  add("MemoryGB", size.memoryGiB);
  if (size.gpus > 0) add("GPUs", size.gpus);
  return sku;
}

Response listBatchSizes(const Call& call) {
  ById<LazyItem> items;
  for (const auto& entry : allSizes(call)) {
    items[entry.first] = [size = entry.second] { return describeSku(*size); };
  }
  return listAnswer(call, items, {{"familyName", batch::FilterKind::id}});
}

Response getLocationQuota(const Call& /*call*/) {
  return jsonAnswer({{"accountQuota", batchAccountQuota}});
}

/// The permission that a route needs, such as `batchAccounts/pools/read`.
std::string permissionOf(const Route& route) {
  std::string name = std::string(route.scope).append(route.path);
  name.erase(0, name.find("Microsoft.Batch/"));
  for (auto hole = name.find("{}"); hole != std::string::npos; hole = name.find("{}")) {
    const auto slash = name.rfind('/', hole);
    name.erase(slash, hole + 2 - slash);
  }
  if (route.method == "GET") return name + "/read";
  if (route.method == "POST") return name + "/action";
  return name + (route.method == "DELETE" ? "/delete" : "/write");
}

Response listBatchOperations(const Call& call) {
  std::vector<Json> items;
  for (const auto table : {batchAccountRoutes, poolRoutes, applicationRoutes, certificateRoutes}) {
    for (const Route& route : table()) {
      items.push_back({{"name", permissionOf(route)},
                       {"isDataAction", false},
                       {"origin", "user,system"},
                       {"display", {{"provider", "Microsoft Batch"}}}});
    }
  }
  return listAnswer(call, std::move(items));
}

}  // namespace

std::span<const Route> catalogueRoutes() {
  constexpr std::string_view inRegion = "/subscriptions/{}/providers/Microsoft.Batch/locations/{}";
  static constexpr auto routes = std::to_array<Route>({
      {"GET", "", "/metadata/endpoints", describeCloud},
      {"GET", "", "/tenants", listTenants},
      {"GET", "", "/subscriptions", listSubscriptions},
      {"GET", "", "/providers/Microsoft.Batch/operations", listBatchOperations},
      {"GET", inSubscription, "", getSubscription},
      {"GET", inSubscription, "/locations", listRegions},
      {"GET", inSubscription, "/providers", listProviders},
      {"GET", inSubscription, "/providers/{}", getProvider},
      {"POST", inSubscription, "/providers/{}/register", getProvider},
      {"GET", inSubscription, "/providers/Microsoft.Compute/locations/{}/vmSizes",
       listComputeSizes},
      {"GET", inRegion, "/quotas", getLocationQuota},
      {"GET", inRegion, "/virtualMachineSkus", listBatchSizes},
  });
  return routes;
}

}  // namespace batchite::api::management
