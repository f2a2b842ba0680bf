#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

namespace batchite::simulation {

/// A record as one HTML page, with no script and no request to anywhere.
std::string pageHtml(const nlohmann::json& record);

}  // namespace batchite::simulation
