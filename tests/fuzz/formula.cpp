// Autoscale formulas: parsing, evaluating, and the search for traps.

#include "scheduler/autoscale/formula.hpp"

#include <chrono>

#include "scheduler/autoscale/traps.hpp"
#include "tests/fuzz/support/target.hpp"

namespace batchite::fuzz {

void tryInput(std::string_view input) {
  using namespace autoscale;
  Time now = std::chrono::sys_days(std::chrono::year(2030) / 1 / 1);
  SampleHistory history;
  Readings readings;
  for (int sample = 0; sample < 20; ++sample, now += samplePeriod) {
    readings[Metric::pendingTasks] = sample % 7;
    history.add(now, readings);
  }

  const Evaluation result = evaluate(input, {now, 2, 3, readings, &history, [] { return 0.5; }});
  for (const int target : {result.targetDedicated, result.targetLowPriority}) {
    require(0 <= target && target <= maxTarget, "a target is in range");
  }
  if (result.error) {
    require(result.targetDedicated == 2 && result.targetLowPriority == 3,
            "a failed formula changes no target");
  }
  try {
    findTraps(parse(input));
  } catch (const FormulaError&) {
    require(result.error.has_value(), "what does not parse does not evaluate");
  }
}

}  // namespace batchite::fuzz
