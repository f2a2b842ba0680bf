#pragma once

#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "api/auth/principals.hpp"
#include "api/management/answers.hpp"
#include "api/management/records.hpp"

// All that the plane asks of the resources beside Batch's.

namespace batchite::api::management::resources {

// These two return nothing if the call is not for them. They use no route, because a scope can have
// any number of segments.
std::optional<Response> serveRecord(const Call& call);
std::optional<Response> serveRoleDefinition(const Call& call);
std::span<const Route> storageRoutes();

/// The first segment in the URL of a storage service that is not emulated. It needs no token.
inline constexpr std::string_view absentStorageRoot = "_storage";
Response serveAbsentStorage(const Call& call);

/// A group's top-level records, without their `properties`.
std::vector<Description> recordsIn(const Call& call, const std::string& groupId);

/// Gives the linked account a record in the default group.
void adoptLinkedStorage(Records& records, const std::string& homeGroupId, Host& home);
/// Has the linked storage serve the names of the storage accounts, and no others.
void serveStorageNames(const Records& records, Host& home);
/// Removes from the linked storage the containers that were made at `scope` or within it. Returns
/// true if the handler must return, to be called again when storage has answered.
bool awaitsRemovalOfContainers(const Call& call, const std::string& scope);

std::vector<identity::RoleAssignment> roleAssignmentsOf(const Records& records,
                                                        std::string_view principalId);
std::vector<std::string> identityIds(const Records& records);
/// The names of the storage accounts that get a Batch account's `ServiceLog`.
std::vector<std::string> serviceLogStorageOf(const Records& records, const std::string& accountId);

}  // namespace batchite::api::management::resources
