#pragma once

#include <string>

#include <nlohmann/json_fwd.hpp>

#include "emulator/simulation/trial.hpp"

namespace batchite::simulation {

/// Runs the same tasks on every variant, and returns the record. It depends on nothing else.
nlohmann::json simulate(const Scenario& scenario, const ProgressWatcher& watcher = {});

/// Indented JSON in which a list of numbers takes one line, so that timelines can be compared.
std::string recordText(const nlohmann::json& record);

}  // namespace batchite::simulation
