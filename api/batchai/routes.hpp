#pragma once

#include <span>
#include <string_view>

#include "api/management/call.hpp"

namespace batchite::api::management::batchai {

inline constexpr std::string_view inWorkspace =
    "/subscriptions/{}/resourceGroups/{}/providers/Microsoft.BatchAI/workspaces/{}";

std::span<const Route> workspaceRoutes();
std::span<const Route> clusterRoutes();
std::span<const Route> jobRoutes();

}  // namespace batchite::api::management::batchai
