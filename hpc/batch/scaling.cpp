#include "hpc/batch/scaling.hpp"

#include <algorithm>
#include <chrono>

#include <fmt/format.h>

namespace batchite::hpc {
namespace {

/// Until the samples are sure to show the new tasks.
constexpr auto askedFor = std::chrono::seconds(90);

std::string boundsLine(const Partition& partition) {
  return fmt::format("least = {}; most = {}; spot = {:d};\n", partition.minNodes,
                     partition.maxNodes, partition.spot);
}

}  // namespace

void Demand::add(const JobDescription& job, int runnableElements) {
  const int limit = job.elements().limit;
  nodes += job.nodes * (limit > 0 ? std::min(limit, runnableElements) : runnableElements);
  widestJob = std::max(widestJob, job.nodes);
  limited = limited || limit > 0;
}

Demand demandOn(BatchClient& client, const Partition& partition, const std::vector<Job>& liveJobs) {
  Demand demand;
  for (const Job& job : liveJobs) {
    if (!equalNoCase(job.description.partition, partition.name)) continue;
    const bool counts = !job.ended && !job.disabled && demand.nodes < partition.maxNodes;
    demand.add(job.description, counts ? unfinishedElements(client, job) : 0);
  }
  return demand;
}

std::string scalingFormula(const Partition& partition, const Demand& demand, Time now) {
  const bool overstated = demand.limited || demand.widestJob > 1;
  const std::string sampled =
      overstated ? fmt::format("min(tasks * {}, {})", demand.widestJob, std::max(demand.nodes, 1))
                 : "tasks";
  // `stuck` is for a job that needs more nodes than the formula was last told of.
  return boundsLine(partition) +
         fmt::format(
             "asked = time() < time(\"{}\") ? {} : 0;\n"
             "tasks = max($PendingTasks.GetSample(1));\n"
             "stuck = tasks > 0 && max($RunningTasks.GetSample(1)) == 0 ? 2 * $UsableNodeCount : "
             "0;\n"
             "nodes = max(least, min(most, max(asked, {}, stuck)));\n"
             "$TargetDedicatedNodes = spot ? 0 : nodes;\n"
             "$TargetLowPriorityNodes = spot ? nodes : 0;\n"
             "$NodeDeallocationOption = taskcompletion;",
             formatTime(std::chrono::floor<std::chrono::seconds>(now) + askedFor), demand.nodes,
             sampled);
}

bool keepsBounds(std::string_view formula, const Partition& partition) {
  return formula.starts_with(boundsLine(partition));
}

}  // namespace batchite::hpc
