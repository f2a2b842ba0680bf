#pragma once

#include <string>
#include <string_view>

namespace batchite::api::management::resources {

inline constexpr std::string_view roleDefinitionType = "Microsoft.Authorization/roleDefinitions";

bool isGuid(std::string_view text);
/// Whether requests are checked against the role with this GUID.
bool isEnforcedRole(std::string_view guid);
/// The role definition's id, in the subscription of `scope` if that has one. `scope` is any id.
std::string roleDefinitionId(std::string_view scope, std::string_view guid);

}  // namespace batchite::api::management::resources
