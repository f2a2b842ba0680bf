#include "emulator/simulation/record.hpp"

#include <algorithm>

#include <nlohmann/json.hpp>

#include "api/control/report.hpp"

namespace batchite::simulation {
namespace {

using nlohmann::json;

json assumptionsOf(const Scenario& scenario) {
  const bool instant = std::ranges::all_of(scheduler::delayTable, [&](const auto& entry) {
    return scenario.settings.delays.*entry.member == Duration::zero();
  });
  return {
      {"byUser",
       json::array({"Arrivals, durations, staging times and checkpoints are the scenario's "
                    "figures. Nothing was run or measured.",
                    "So are each variant's speed, parallel efficiency and start task, and the "
                    "faults."})},
      {"byBatchite",
       json::array(
           {instant ? "Nodes come and go at once, which they do not on Azure."
                    : "Nodes come and go in the times that the scenario's timing and delays set.",
            "A node costs money from its allocation until it leaves or the run ends, except while "
            "pre-empted. Disks, network and licences are left out.",
            "Tasks that share a node do not slow each other, and a checkpoint takes no time."})}};
}

void appendIndented(std::string& text, const json& value, const std::string& indent) {
  const auto isNumber = [](const json& item) { return item.is_number(); };
  if (!value.is_structured() || value.empty() ||
      (value.is_array() && std::all_of(value.begin(), value.end(), isNumber))) {
    text += value.dump(-1, ' ', false, json::error_handler_t::replace);
    return;
  }
  const std::string deeper = indent + "  ";
  text += value.is_array() ? '[' : '{';
  for (auto item = value.begin(); item != value.end(); ++item) {
    text.append(item == value.begin() ? "\n" : ",\n").append(deeper);
    if (value.is_object()) {
      appendIndented(text, item.key(), deeper);
      text += ": ";
    }
    appendIndented(text, *item, deeper);
  }
  text.append("\n").append(indent).append(value.is_array() ? "]" : "}");
}

}  // namespace

json simulate(const Scenario& scenario, const ProgressWatcher& watcher) {
  const std::vector<DrawnTask> tasks = drawTasks(scenario.workloads, scenario.settings.seed);
  json record{{"format", api::recordFormat},
              {"source", "simulation"},
              {"startTime", formatTime(scenario.start)},
              {"seed", scenario.settings.seed},
              {"labels", scenario.labels},
              {"assumptions", assumptionsOf(scenario)},
              {"scenario", json::parse(scenario.json)}};
  if (!scenario.title.empty()) record["title"] = scenario.title;
  for (const Variant& variant : scenario.variants) {
    record["results"].push_back(runTrial(scenario, variant, tasks, watcher));
  }
  return record;
}

std::string recordText(const json& record) {
  std::string text;
  appendIndented(text, record, "");
  return text + '\n';
}

}  // namespace batchite::simulation
