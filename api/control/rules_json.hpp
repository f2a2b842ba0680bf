#pragma once

#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "base/json/strict.hpp"
#include "scheduler/rules.hpp"

namespace batchite::api {

// The keys of a rule, and of its `match`. Each reads into the arguments.
std::vector<JsonField::Key> ruleKeys(scheduler::Rule& rule, scheduler::SimulatedOutput& output);
std::vector<JsonField::Key> ruleMatchKeys(scheduler::Rule& rule);

/// Reads the rules of the config file or of a control call. Throws `std::invalid_argument` with one
/// line that names the place and the cause.
std::vector<scheduler::Rule> readRules(const nlohmann::json& rules);

}  // namespace batchite::api
