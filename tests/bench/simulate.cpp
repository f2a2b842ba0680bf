// How much faster than real time a week of autoscaling is simulated, record included.

#include <chrono>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "emulator/simulation/record.hpp"

namespace {

constexpr int targetRatio = 300'000;

constexpr const char* week = R"({
  "workloads": [{
    "name": "week", "count": 100000, "arrivals": {"ratePerHour": 595},
    "duration": {"distribution": "lognormal", "mean": "PT10M", "deviation": "PT5M"}}],
  "variants": [{
    "name": "autoscale", "vmSize": "Standard_D4s_v5", "slotsPerNode": 4,
    "evaluationInterval": "PT5M",
    "formula": [
      "window = TimeInterval_Minute * 5;",
      "tasks = $PendingTasks.GetSamplePercent(window) < 70 ? 0 : avg($PendingTasks.GetSample(window));",
      "$TargetDedicatedNodes = min(ceil(tasks / $TaskSlotsPerNode), 100);",
      "$NodeDeallocationOption = taskcompletion;"]}]})";

}  // namespace

int main() {
  namespace simulation = batchite::simulation;
  const auto start = std::chrono::steady_clock::now();
  const nlohmann::json record = simulate(simulation::readScenario(nlohmann::json::parse(week)));
  const std::size_t bytes = simulation::recordText(record).size();
  const std::chrono::duration<double> real = std::chrono::steady_clock::now() - start;

  const nlohmann::json& result = record.at("results").at(0);
  const double simulated = result.at("elapsedSeconds");
  fmt::print("simulate: {} tasks over {:.1f} days in {:.2f} s, with a record of {} kB\n",
             result.at("tasks").at("succeeded").get<int>(), simulated / 86400, real.count(),
             bytes / 1000);
  fmt::print("simulate: {:.0f} times real time (target: {})\n", simulated / real.count(),
             targetRatio);
}
