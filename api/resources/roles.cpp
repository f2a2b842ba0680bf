// Role definitions, which clients look up to get from a role's name to its id and back.

#include "api/resources/roles.hpp"

#include <algorithm>
#include <array>
#include <memory>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "api/auth/principals.hpp"
#include "api/auth/roles.hpp"
#include "api/ports/host.hpp"
#include "api/resources/address.hpp"
#include "api/resources/providers.hpp"
#include "scheduler/notices.hpp"

namespace batchite::api::management::resources {
namespace {

struct BuiltInRole {
  std::string_view guid;
  std::string_view name;
};

// clang-format off
constexpr auto unenforcedRoles = std::to_array<BuiltInRole>({
    {"7f951dda-4ed3-4680-a7ca-43fe172d538d", "AcrPull"},
    {"b86a8fe4-44ce-4948-aee5-eccb2c155cd7", "Key Vault Secrets Officer"},
    {"4633458b-17de-408a-b874-0445c86b69e6", "Key Vault Secrets User"},
    {"f1a07417-d97a-45cb-824c-7a7467783830", "Managed Identity Operator"},
    {"4d97b98b-1d4f-4787-a291-c67834d212e7", "Network Contributor"},
    {"17d1049b-9a84-46fb-8f53-869881c3d3ab", "Storage Account Contributor"},
    {"ba92f5b4-2d11-453d-a403-e96b0029c9fe", "Storage Blob Data Contributor"},
    {"b7e6dc6d-f1e8-4753-8033-0f276bb0955b", "Storage Blob Data Owner"},
    {"2a2b9908-6ea1-4ae2-8e65-a410df84e7d1", "Storage Blob Data Reader"},
    {"db58b8e5-c6ad-4a2a-8342-4190687cbf4a", "Storage Blob Delegator"},
});
// clang-format on

constexpr std::size_t mostAssumedRoles = 1000;

/// The name of each role by its GUID: those of the tables, and those that have been assumed.
ById<std::string> knownRoles(const Call& call) {
  ById<std::string> names;
  for (const identity::Role& role : identity::enforcedRoles()) names.emplace(role.guid, role.name);
  for (const BuiltInRole& role : unenforcedRoles) names.emplace(role.guid, role.name);
  call.records.forEach(roleDefinitionType, "/providers", [&](const auto& id, const Json& body) {
    names.emplace(nameIn(id), textAt(body, "/roleName"));
  });
  return names;
}

/// Azure has hundreds of roles that are not listed here. This records an assumed one, since the
/// client will ask for it again by its GUID.
std::string assumeRole(const Call& call, const std::string& name) {
  std::string guid = identity::guidOfName("role", name);
  call.records.put(
      roleDefinitionId("", guid),
      {std::string(roleDefinitionType), std::make_shared<const Json>(Json{{"roleName", name}})});
  call.accounts.home().host().notice(
      {notices::unlistedRole, "role " + name, "It is assumed to exist, and its id is made up."});
  return guid;
}

Description describeRole(const Call& call, const std::string& guid, const std::string& name) {
  const std::string path = fmt::format("/{}", fmt::join(call.target.segments, "/"));
  Description item{roleDefinitionId(path, guid), guid, std::string(roleDefinitionType)};
  item.properties = [name](JsonWriter& json) {
    json.member("roleName", name).member("type", "BuiltInRole").member("description", name);
    json.key("assignableScopes").raw(R"(["/"])").key("permissions").raw("[]");
  };
  return item;
}

Response listRoles(const Call& call) {
  using batch::FilterKind;
  const std::vector<batch::FilterProperty> filterable{{"roleName", FilterKind::exactWord},
                                                      {"type", FilterKind::exactWord}};
  ById<std::string> names = knownRoles(call);
  std::string_view filter = call.query("$filter").value_or("");
  if (equalNoCase(takePart(filter, "'"), "roleName eq ")) {
    const std::string name(takePart(filter, "'"));
    const auto isIt = [&](const auto& role) { return equalNoCase(role.second, name); };
    if (filter.empty() && name.size() <= 512 && isSpeltWith(name, " -_.,:()/") && !isGuid(name) &&
        names.size() < mostAssumedRoles && std::ranges::none_of(names, isIt)) {
      names.emplace(assumeRole(call, name), name);
    }
  }
  ById<Description> items;
  for (const auto& [guid, name] : names) {
    Description& item = items[guid] = describeRole(call, guid, name);
    item.filterValue = [name = std::string_view(name)](std::size_t at) -> batch::FilterValue {
      return at == 0 ? name : "BuiltInRole";
    };
  }
  return listAnswer(call, items, filterable);
}

}  // namespace

bool isGuid(std::string_view text) {
  return std::ranges::equal(
      text, std::string_view("00000000-0000-0000-0000-000000000000"), [](char letter, char shape) {
        const std::string_view allowed = shape == '-' ? "-" : "0123456789abcdef";
        return allowed.find(lower(letter)) != std::string_view::npos;
      });
}

bool isEnforcedRole(std::string_view guid) {
  return std::ranges::any_of(identity::enforcedRoles(), [&](const identity::Role& role) {
    return equalNoCase(role.guid, guid);
  });
}

std::string roleDefinitionId(std::string_view scope, std::string_view guid) {
  constexpr std::string_view root = "/subscriptions/";
  const std::string_view subscription =
      startsWithNoCase(scope, root) ? scope.substr(0, scope.find('/', root.size())) : "";
  return fmt::format("{}/providers/{}/{}", subscription, roleDefinitionType, lower(guid));
}

std::optional<Response> serveRoleDefinition(const Call& call) {
  const std::optional<Address> address = addressOf(call.target.segments);
  if (call.request.method != "GET" || !address || !equalNoCase(address->type, roleDefinitionType)) {
    return std::nullopt;
  }
  if (address->name.empty()) return listRoles(call);
  if (!isGuid(address->name)) {
    throw ArmError(404, "RoleDefinitionDoesNotExist",
                   "The specified role definition with ID '" + address->name + "' does not exist.");
  }
  // A role that is known only by its GUID uses the GUID as its name.
  ById<std::string> names = knownRoles(call);
  const auto& [guid, name] = *names.emplace(address->name, address->name).first;
  return itemAnswer(describeRole(call, guid, name));
}

}  // namespace batchite::api::management::resources
