#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "base/time.hpp"

namespace batchite::simulation {

/// The longest that a run can last, and so the longest of any time in a scenario.
inline constexpr Duration maxHorizon = std::chrono::days(366);

/// A length of time that may differ from task to task.
struct Distribution {
  enum class Shape : std::uint8_t { uniform, normal, lognormal, exponential, fixed };

  Shape shape = Shape::fixed;
  Duration mean{};
  Duration deviation{};
  // A draw outside these is moved to the nearer one.
  Duration least{};
  Duration most = maxHorizon;
};

/// With no `offsets` and no `ratePerHour`, arrivals are `every` apart, which may be no time at all.
struct Arrivals {
  Duration after{};
  Duration every{};
  double ratePerHour = 0;
  std::vector<Duration> offsets;
  int tasksEach = 1;
};

/// Tasks of one kind, which make one job.
struct Workload {
  std::string name;
  int count = 0;
  Arrivals arrivals;
  Distribution duration;  ///< On one node of speed 1.
  Distribution stageIn;
  Distribution stageOut;
  int slots = 1;
  int nodesPerTask = 1;
  Duration checkpointInterval = forever;
};

struct DrawnTask {
  std::size_t workload = 0;
  Duration arrival;  ///< From the start of the run.
  Duration duration;
  Duration stageIn;
  Duration stageOut;
};

/// Every task, in order of arrival. Each figure of each workload has a random stream of its own,
/// so that a change to one leaves the draws of the others as they were.
std::vector<DrawnTask> drawTasks(const std::vector<Workload>& workloads, std::uint64_t seed);

}  // namespace batchite::simulation
