#include "hpc/batch/pools.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <thread>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "hpc/batch/stored_text.hpp"
#include "hpc/refusal.hpp"

namespace batchite::hpc {
namespace {

/// Extra nodes for jobs that arrive during the 30 s in which the formula cannot be changed again.
constexpr int spareNodes = 4;
constexpr auto poolPollPause = std::chrono::milliseconds(500);
constexpr auto longestPoolWait = std::chrono::minutes(10);
/// The service gives its time in whole seconds, so no change for this long means that its clock is
/// stopped.
constexpr auto stillClockProof = std::chrono::milliseconds(1'400);

std::optional<Pool> readPool(const Json& record) {
  Pool pool{.partition = {.name = ""},
            .exists = true,
            .slotsPerNode = record.value("taskSlotsPerNode", 1),
            .nodes = record.value("currentDedicatedNodes", 0) +
                     record.value("currentLowPriorityNodes", 0),
            .targetNodes =
                record.value("targetDedicatedNodes", 0) + record.value("targetLowPriorityNodes", 0),
            .formula = record.value("autoScaleFormula", "")};
  for (const auto& [key, value] : metadataOf(record)) applySetting(pool.partition, key, value);
  if (record.value("state", "") == "deleting" ||
      !equalNoCase(record.value("id", ""), poolId(pool.partition.name))) {
    return std::nullopt;
  }
  completePartition(pool.partition);
  if (record.value("lastModified", "") != record.value("creationTime", "")) {
    pool.changeTime = parseTime(record.value("lastModified", "")).value_or(Time{});
  }
  return pool;
}

void saveSettings(BatchClient& client, const Partition& partition) {
  const Json change{{"metadata", toMetadata(settingsOf(partition))}};
  client.send({"PATCH", poolPath(partition.name), change.dump()});
}

bool hasJobs(BatchClient& client, const Partition& partition) {
  return std::ranges::any_of(listLiveJobs(client), [&](const Job& job) {
    return equalNoCase(job.description.partition, partition.name) &&
           unfinishedElements(client, job) > 0;
  });
}

bool needsNewPool(const Pool& pool, const Partition& changed) {
  return !equalNoCase(pool.partition.vmSize, changed.vmSize);
}

/// Adds up the slots that jobs need, and turns them into a number of nodes.
class DemandCounter {
 public:
  explicit DemandCounter(const Pool& pool) : slotsPerNode_(pool.slotsPerNode) {}

  void add(const JobDescription& job, int runnableElements) {
    const int limit = job.elements().limit;
    const int elements = limit > 0 ? std::min(limit, runnableElements) : runnableElements;
    const int tasksOnNode = job.slots > 0 ? std::max(slotsPerNode_ / job.slots, 1) : 1;
    nodes_ += static_cast<double>(job.nodes) * elements / tasksOnNode;
    limited_ = limited_ || limit > 0;
  }

  [[nodiscard]] Demand total() const {
    constexpr double roundingError = 1e-6;
    return {static_cast<int>(std::ceil(nodes_ - roundingError)), limited_};
  }

 private:
  int slotsPerNode_;
  double nodes_ = 0;
  bool limited_ = false;
};

/// Tries until it works. False if the service's clock stands still, or it takes too long.
template <class Attempt>
bool keepTrying(BatchClient& client, const Voice& voice, std::string_view why,
                const Attempt& attempt) {
  if (attempt()) return true;
  voice.say(why);
  const Time first = client.now();
  const auto start = std::chrono::steady_clock::now();
  do {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > (client.now() == first ? stillClockProof : longestPoolWait)) return false;
    std::this_thread::sleep_for(poolPollPause);
  } while (!attempt());
  return true;
}

void createPool(BatchClient& client, const Partition& partition, const Voice& voice) {
  const bool created = keepTrying(client, voice, "waiting for Batch to delete the old pool", [&] {
    const BatchAnswer old =
        client.send({"GET", poolPath(partition.name) + "?$select=state"}, {"PoolNotFound"});
    if (old.ok() && old.json().value("state", "") == "deleting") return false;
    return client.send(addPoolRequest(partition, {}, client.now()), {"PoolBeingDeleted"}).ok();
  });
  if (!created) {
    throw Refusal(
        fmt::format("The pool {} is still being deleted. Create {} again once it has gone.",
                    poolId(partition.name), partition.name));
  }
}

void changeBounds(BatchClient& client, Pool pool, const Partition& partition, const Voice& voice) {
  pool.partition = partition;
  const bool changed = keepTrying(
      client, voice, "waiting for Batch, which takes one formula in 30 s",
      [&] { return wakePool(client, partition, demandOn(client, pool, listLiveJobs(client))); });
  if (!changed) {
    voice.warn("the pool gets its new bounds from the first command after the clock has moved on");
  }
}

}  // namespace

std::string poolPath(std::string_view partition) {
  return "/pools/" + poolId(partition);
}

Pool builtInPool() {
  Pool pool;
  completePartition(pool.partition);
  pool.slotsPerNode = pool.partition.slotsPerNode();
  return pool;
}

std::vector<Pool> listPools(BatchClient& client) {
  std::vector<Pool> pools;
  for (const Json& record : client.list("/pools?$filter=startswith(id,%27slurm-%27)")) {
    if (auto pool = readPool(record)) pools.push_back(std::move(*pool));
  }
  if (findPool(pools, builtInPartition) == nullptr) {
    pools.push_back(builtInPool());
  }
  std::ranges::sort(pools, LessNoCase(), [](const Pool& pool) { return pool.partition.name; });
  const Pool* chosen = findPool(pools, "");
  if (chosen == nullptr) chosen = findPool(pools, builtInPartition);
  for (Pool& pool : pools) pool.partition.isDefault = &pool == chosen;
  return pools;
}

const Pool* findPool(const std::vector<Pool>& pools, std::string_view partition) {
  const auto found = std::ranges::find_if(pools, [&](const Pool& pool) {
    return partition.empty() ? pool.partition.isDefault
                             : equalNoCase(pool.partition.name, partition);
  });
  return found != pools.end() ? &*found : nullptr;
}

Demand demandOf(const JobDescription& job, const Pool& pool, int runnableElements) {
  DemandCounter counter(pool);
  counter.add(job, runnableElements);
  return counter.total();
}

Demand demandOn(BatchClient& client, const Pool& pool, const std::vector<Job>& liveJobs) {
  DemandCounter counter(pool);
  for (const Job& job : liveJobs) {
    if (!equalNoCase(job.description.partition, pool.partition.name)) continue;
    const bool runnable =
        (!job.disabled && !job.isUntouched()) || beginsSoon(job.description, client.now());
    const bool counts = !job.ended && runnable && counter.total().nodes < pool.partition.maxNodes;
    counter.add(job.description, counts ? unfinishedElements(client, job) : 0);
  }
  return counter.total();
}

bool beginsSoon(const JobDescription& job, Time now) {
  const auto begin = parseTime(job.begin);
  return begin && !job.held && job.dependency.empty() && *begin < now + std::chrono::minutes(5);
}

BatchRequest addPoolRequest(const Partition& partition, const Demand& demand, Time now) {
  return {"POST", fmt::format("/pools?api-version={}", api::poolApiVersion),
          poolBody(partition, demand, now)};
}

bool wakePool(BatchClient& client, const Partition& partition, Demand demand) {
  if (demand.nodes > 0) demand.nodes += spareNodes;
  const Json change{{"autoScaleFormula", scalingFormula(partition, demand, client.now())}};
  return client
      .send({"POST", poolPath(partition.name) + "/enableautoscale", change.dump()},
            {"TooManyEnableAutoScaleRequests", "PoolBeingResized", "PoolBeingDeleted",
             "PoolNotFound"})
      .ok();
}

void checkChange(BatchClient& client, const Pool& pool, const Partition& changed) {
  if (pool.exists && needsNewPool(pool, changed) && hasJobs(client, pool.partition)) {
    throw Refusal(
        fmt::format("Partition {} is in use. Another VmSize takes a new pool.", changed.name));
  }
}

void savePartition(BatchClient& client, const Partition& partition, const Voice& voice) {
  const std::vector<Pool> pools = listPools(client);
  const Pool* old = findPool(pools, partition.name);
  if (old == nullptr || !old->exists) {
    createPool(client, partition, voice);
  } else if (needsNewPool(*old, partition) ||
             (old->slotsPerNode != partition.slotsPerNode() && !hasJobs(client, old->partition))) {
    deletePartition(client, *old);
    createPool(client, partition, voice);
  } else {
    saveSettings(client, partition);
    if (!keepsBounds(old->formula, partition)) changeBounds(client, *old, partition, voice);
  }
  const Pool* usual = findPool(pools, "");
  if (partition.isDefault && usual != old && usual->exists) {
    Partition demoted = usual->partition;
    demoted.isDefault = false;
    saveSettings(client, demoted);
  }
}

void deletePartition(BatchClient& client, const Pool& pool) {
  if (hasJobs(client, pool.partition)) {
    throw Refusal(fmt::format("Partition {} is in use", pool.partition.name));
  }
  client.send({"DELETE", poolPath(pool.partition.name)}, {"PoolNotFound", "PoolBeingDeleted"});
}

}  // namespace batchite::hpc
