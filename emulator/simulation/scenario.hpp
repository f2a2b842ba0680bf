#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

#include "api/control/prices.hpp"
#include "emulator/simulation/workload.hpp"
#include "scheduler/records/pool.hpp"
#include "scheduler/settings.hpp"

namespace batchite::simulation {

using Labels = std::map<std::string, std::string>;

/// One pool to try the workloads on.
struct Variant {
  std::string name;  ///< Also the pool's id.
  Labels labels;
  scheduler::PoolSpec pool;
  Duration startTask{};
  double speed = 1;
  double parallelEfficiency = 1;
  std::optional<int> nodesPerTask;
  std::vector<scheduler::FaultSpec> faults;  ///< The scenario's, then its own.

  /// A variant can spread a task on several nodes over more or fewer, but not split any other.
  [[nodiscard]] int nodesFor(const Workload& workload) const {
    return workload.nodesPerTask == 1 ? 1 : nodesPerTask.value_or(workload.nodesPerTask);
  }
};

struct Scenario {
  std::string title;
  Labels labels;
  scheduler::Settings settings;
  Time start;
  Duration horizon = maxHorizon;
  Duration giveUpAfter = std::chrono::days(1);
  std::vector<Workload> workloads;
  std::vector<Variant> variants;
  api::Prices prices;
  std::string json;  ///< As it was given, with its seed, start time and timing spelt out.
};

/// Throws `std::invalid_argument` with one line that names the place and the cause.
Scenario readScenario(const nlohmann::json& document);

}  // namespace batchite::simulation
