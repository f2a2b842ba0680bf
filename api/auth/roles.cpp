#include "api/auth/roles.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <initializer_list>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace batchite::api::identity {
namespace {

constexpr std::string_view accountsType = "Microsoft.Batch/batchAccounts";

constexpr unsigned rightsOf(std::initializer_list<Right> rights) {
  unsigned bits = 0;
  for (const Right right : rights) bits |= 1U << static_cast<unsigned>(right);
  return bits;
}

bool hasRight(const Role& role, Right right) {
  return (role.rights & rightsOf({right})) != 0;
}

/// The first four are in the order of `BatchRole`.
constexpr auto knownRoles = [] {
  using enum Right;
  constexpr unsigned reader = rightsOf({readAccount, readPools, readJobs});
  constexpr unsigned dataContributor = reader | rightsOf({writePools, writeJobs});
  constexpr unsigned accountContributor = dataContributor | rightsOf({writeAccount, listKeys});
  constexpr unsigned contributor = accountContributor | rightsOf({writeOthers});
  constexpr unsigned owner = contributor | rightsOf({assignRoles});
  constexpr unsigned jobSubmitter = rightsOf({readPools, readJobs, writeJobs});
  return std::to_array<Role>({
      {"6aaa78f1-f7de-44ca-8722-c64a23943cae", "Azure Batch Data Contributor", dataContributor},
      {"29fe4964-1e60-436b-bd3a-77fd4c178b3c", "Azure Batch Account Contributor",
       accountContributor},
      {"48e5e92e-a480-4e71-aa9c-2778f4c13781", "Azure Batch Job Submitter", jobSubmitter},
      {"11076f67-66f6-4be0-8f6b-f0609fd05cc9", "Azure Batch Account Reader", reader},
      // The general roles, which apply to every kind of resource.
      {"acdd72a7-3385-48ef-bd42-f606fba81ae7", "Reader", reader},
      {"b24988ac-6180-42a0-ab88-20f7382dd24c", "Contributor", contributor},
      {"8e3af657-a8ff-443c-a75c-2fe8c4bcb635", "Owner", owner},
  });
}();

const Role* roleOf(const RoleAssignment& assignment) {
  const std::string id = lower(assignment.roleDefinitionId);
  const auto* found =
      std::ranges::find_if(knownRoles, [&](const Role& role) { return id.ends_with(role.guid); });
  return found != knownRoles.end() ? found : nullptr;
}

bool isWithinScope(std::string_view id, std::string_view scope) {
  if (scope.ends_with('/')) scope.remove_suffix(1);
  return startsWithNoCase(id, scope) && (id.size() == scope.size() || id[scope.size()] == '/');
}

/// Whether a role at this scope can reach a Batch account. One on another provider's resource
/// cannot.
bool canHoldAccounts(std::string_view scope) {
  const std::string id = lower(scope);
  return id.find("/providers/") == std::string::npos ||
         id.find("/providers/microsoft.batch/") != std::string::npos;
}

bool isReading(std::string_view method) {
  return method == "GET" || method == "HEAD";
}

std::string_view verbOf(std::string_view method) {
  return isReading(method) ? "read" : method == "DELETE" ? "delete" : "write";
}

/// The provider and the resource types in a path, such as `Microsoft.Batch`, `batchAccounts` and
/// `pools`.
std::vector<std::string_view> typesIn(const std::vector<std::string>& path) {
  std::vector<std::string_view> types{"Microsoft.Resources"};
  for (std::size_t at = 0; at < path.size(); at += 2) {
    if (equalNoCase(path[at], "providers") && at + 1 < path.size()) {
      types = {path[at + 1]};
    } else {
      types.emplace_back(path[at]);
    }
  }
  return types;
}

/// `part` is what follows the account's name in the path, if anything does.
Right rightOnAccount(std::string_view part, bool reads) {
  const auto is = [&](auto... names) { return (equalNoCase(part, names) || ...); };
  if (is("listKeys", "regenerateKeys")) return Right::listKeys;
  if (is("pools", "applications", "certificates", "poolOperationResults",
         "certificateOperationResults")) {
    return reads ? Right::readPools : Right::writePools;
  }
  return reads ? Right::readAccount : Right::writeAccount;
}

Right rightFor(const std::vector<std::string_view>& types, bool reads) {
  if (types.size() > 1 && equalNoCase(types[0], "Microsoft.Batch")) {
    if (equalNoCase(types[1], "batchAccounts")) {
      return rightOnAccount(types.size() > 2 ? types[2] : "", reads);
    }
    return Right::readOthers;  // Catalogues, and whether a name is free.
  }
  if (reads) return Right::readOthers;
  return equalNoCase(types[0], "Microsoft.Authorization") ? Right::assignRoles : Right::writeOthers;
}

}  // namespace

std::span<const Role> enforcedRoles() {
  return knownRoles;
}

Action batchAction(std::string_view method, const Target& target, const std::string& accountId) {
  const std::string root = target.segments.empty() ? "" : lower(target.segments.front());
  const bool reads = isReading(method);
  std::string_view kind = root == "applications" ? "applications" : "pools";
  Right right = reads ? Right::readPools : Right::writePools;
  if (root == "jobs" || root == "jobschedules" || root == "lifetimejobstats") {
    kind = root == "jobschedules" ? "jobSchedules" : "jobs";
    right = reads ? Right::readJobs : Right::writeJobs;
  }
  return {right, fmt::format("{}/{}/{}", accountsType, kind, verbOf(method)), accountId};
}

Action managementAction(std::string_view method, const Target& target) {
  std::vector<std::string> path = target.segments;
  const std::vector<std::string_view> types = typesIn(target.segments);
  const Right right = rightFor(types, isReading(method));
  const bool endsInType = path.size() % 2 == 1;
  const bool isNamedAction = method == "POST" && endsInType;
  if (isNamedAction) path.pop_back();
  return {right,
          fmt::format("{}/{}", fmt::join(types, "/"), isNamedAction ? "action" : verbOf(method)),
          fmt::format("/{}", fmt::join(path, "/")),
          right == Right::readAccount && endsInType && types.size() == 2};
}

bool mentionsBatch(std::span<const RoleAssignment> assignments) {
  return std::ranges::any_of(assignments, [](const RoleAssignment& assignment) {
    return roleOf(assignment) != nullptr && canHoldAccounts(assignment.scope);
  });
}

bool allows(BatchRole role, const Action& action) {
  return hasRight(knownRoles.at(static_cast<std::size_t>(role)), action.right);
}

bool allows(std::span<const RoleAssignment> assignments, const Action& action) {
  // The subscription or the group whose accounts are listed.
  const std::string listed = action.scope.substr(0, lower(action.scope).rfind("/providers/"));
  return std::ranges::any_of(assignments, [&](const RoleAssignment& assignment) {
    const Role* role = roleOf(assignment);
    return role != nullptr && hasRight(*role, action.right) &&
           (isWithinScope(action.scope, assignment.scope) ||
            (action.listsAccounts && isWithinScope(assignment.scope, listed)));
  });
}

}  // namespace batchite::api::identity
