#pragma once

#include <cstddef>
#include <functional>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

#include "emulator/simulation/scenario.hpp"

namespace batchite::simulation {

struct Progress {
  std::string_view variant;
  std::size_t completedTasks = 0;
  std::size_t tasks = 0;
  Duration simulated{};
};

/// Called often while a variant runs.
using ProgressWatcher = std::function<void(const Progress&)>;

/// Runs the same tasks on every variant, and returns the record. It depends on nothing else.
nlohmann::json simulate(const Scenario& scenario, const ProgressWatcher& watcher = {});

/// Indented JSON in which a list of numbers takes one line, so that timelines can be compared.
std::string recordText(const nlohmann::json& record);

}  // namespace batchite::simulation
