// The hosts that an account's nodes connect to, and its private endpoints. No private endpoint can
// be made here, and there are no detectors, so those lists are empty.

#include <array>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "api/http/azure_hosts.hpp"
#include "api/management/answers.hpp"
#include "api/management/batch_accounts.hpp"

namespace batchite::api::management {
namespace {

/// `hosts` has each one's name and purpose.
Description describeCategory(const char* category, NameValues hosts) {
  return {.others = [category, hosts = std::move(hosts)](JsonWriter& json) {
    json.member("category", category).key("endpoints").beginArray();
    for (const auto& [name, purpose] : hosts) {
      json.beginObject().member("domainName", name).member("description", purpose);
      json.key("endpointDetails").raw(R"([{"port":443}])").endObject();
    }
    json.endArray();
  }};
}

/// The names that the account would have on Azure, which is what a firewall's rules are made from.
Response listOutboundEndpoints(const Call& call) {
  const AccountRecord& account = accountOf(call);
  const std::string stem = account.account->name() + '.' + account.location;
  NameValues storage;
  const std::string& linked =
      account.settings["properties"]["autoStorage"]["storageAccountId"].text();
  if (!linked.empty()) {
    storage.push_back({linked.substr(linked.rfind('/') + 1) + ".blob.core.windows.net",
                       "The account's auto-storage, for all pools."});
  }
  for (const char* service : {"blob", "table", "queue"}) {
    storage.push_back(
        {fmt::format("*.{}.core.windows.net", service), "For pools with classic communication."});
  }
  return pageAnswer({
      describeCategory("Azure Batch",
                       {{fmt::format("{}.{}", stem, batchDomain), "For tasks that call Batch."},
                        {fmt::format("{}.service.{}", stem, batchDomain),
                         "For pools with simplified communication."}}),
      describeCategory("Azure Storage", std::move(storage)),
      describeCategory("Microsoft Package Repository",
                       {{"packages.microsoft.com", "For pools with mounts."}}),
      describeCategory("Azure Key Vault",
                       {{"*.vault.azure.net", "For pools that use a key vault."}}),
  });
}

std::vector<Description> privateLinks(const Call& call) {
  std::vector<Description> links;
  for (const char* name : {"batchAccount", "nodeManagement"}) {
    const AccountRecord& account = accountOf(call);
    links.push_back(describeChild(account.id, "privateLinkResources", name, account.modified));
    links.back().properties = [name](JsonWriter& json) {
      json.member("groupId", name).key("requiredMembers").beginArray().value(name).endArray();
      json.key("requiredZoneNames").raw(R"(["privatelink.batch.azure.com"])");
    };
  }
  return links;
}

Response listNothing(const Call& call) {
  accountOf(call);
  return pageAnswer({});
}

Response findNothing(const Call& call) {
  accountOf(call);
  throw BatchError(errors::resourceNotFound);
}

Response deleteNothing(const Call& call) {
  accountOf(call);
  return {.status = 204};
}

Response listPrivateLinks(const Call& call) {
  return listAnswer(call, privateLinks(call));
}

Response getPrivateLink(const Call& call) {
  for (const Description& link : privateLinks(call)) {
    if (equalNoCase(link.name, call.parameters[3])) return itemAnswer(link);
  }
  return findNothing(call);
}

}  // namespace

std::span<const Route> connectionRoutes() {
  // clang-format off
  static constexpr auto routes = std::to_array<Route>({
      {"GET", {inBatchAccount, "/outboundNetworkDependenciesEndpoints"}, listOutboundEndpoints},
      {"GET", {inBatchAccount, "/privateLinkResources"}, listPrivateLinks},
      {"GET", {inBatchAccount, "/privateLinkResources/{}"}, getPrivateLink},
      {"GET", {inBatchAccount, "/privateEndpointConnections"}, listNothing},
      {"GET", {inBatchAccount, "/privateEndpointConnections/{}"}, findNothing},
      {"PATCH", {inBatchAccount, "/privateEndpointConnections/{}"}, findNothing},
      {"DELETE", {inBatchAccount, "/privateEndpointConnections/{}"}, deleteNothing},
      {"GET", {inBatchAccount, "/networkSecurityPerimeterConfigurations"}, listNothing},
      {"GET", {inBatchAccount, "/networkSecurityPerimeterConfigurations/{}"}, findNothing},
      {"POST", {inBatchAccount, "/networkSecurityPerimeterConfigurations/{}/reconcile"}, findNothing},
      {"GET", {inBatchAccount, "/detectors"}, listNothing},
      {"GET", {inBatchAccount, "/detectors/{}"}, findNothing},
  });
  // clang-format on
  return routes;
}

}  // namespace batchite::api::management
