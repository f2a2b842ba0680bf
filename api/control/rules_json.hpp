#pragma once

#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "scheduler/rules.hpp"

namespace batchite::api {

/// Reads the rules of the config file or of a control call. Throws `std::invalid_argument` with one
/// line that names the place and the cause.
std::vector<scheduler::Rule> readRules(const nlohmann::json& rules);

}  // namespace batchite::api
