#pragma once

#include <cstddef>
#include <functional>
#include <string_view>
#include <vector>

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

/// Runs the tasks on one variant until all have completed or it is clear that some will not, and
/// returns one of a record's `results`.
nlohmann::json runTrial(const Scenario& scenario, const Variant& variant,
                        const std::vector<DrawnTask>& tasks, const ProgressWatcher& watcher);

}  // namespace batchite::simulation
