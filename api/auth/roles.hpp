#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>

#include "api/auth/principals.hpp"
#include "base/url.hpp"

// What a managed identity may do. The user and shared keys have no roles, and may do anything.

namespace batchite::api::identity {

/// The kinds of action that a role can allow.
enum class Right : std::uint8_t {
  readAccount,
  writeAccount,
  listKeys,
  readPools,  ///< Applications and certificates count as pools.
  writePools,
  readJobs,  ///< Schedules count as jobs.
  writeJobs,
  // Beyond Batch accounts:
  readOthers,
  writeOthers,
  assignRoles,
};

/// A role that requests are checked against.
struct Role {
  std::string_view guid;
  std::string_view name;
  unsigned rights;  ///< A bit for each `Right`.
};

std::span<const Role> enforcedRoles();

/// What a request does, in the terms of Azure's roles.
struct Action {
  Right right;
  std::string name;            ///< Such as `Microsoft.Batch/batchAccounts/pools/write`.
  std::string scope;           ///< The id of what it is done to.
  bool listsAccounts = false;  ///< A role on any one of them is enough.
};

Action batchAction(std::string_view method, const Target& target, const std::string& accountId);
Action managementAction(std::string_view method, const Target& target);

/// Whether any of them says what its principal may do with Batch.
bool mentionsBatch(std::span<const RoleAssignment> assignments);
/// For a principal that has `role` on every Batch account.
bool allows(BatchRole role, const Action& action);
bool allows(std::span<const RoleAssignment> assignments, const Action& action);

}  // namespace batchite::api::identity
