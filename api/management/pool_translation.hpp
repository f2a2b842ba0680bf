#pragma once

#include <string>
#include <string_view>

#include "api/management/json.hpp"

namespace batchite::api::management {

/// The data plane's api-version whose pools have the members that ARM's have in `armVersion`.
std::string dataPlaneVersionFor(std::string_view armVersion);

/// From a pool's `properties` to the data plane's body. Read-only members are dropped. Values are
/// left for the data plane to judge.
Json toDataPlanePool(const Json& properties, const std::string& accountId);

/// From the data plane's answer to a pool's `properties`. `deallocation` is its last resize's.
Json toArmPool(Json pool, const std::string& accountId, std::string_view deallocation);

}  // namespace batchite::api::management
