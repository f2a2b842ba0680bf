#include <algorithm>
#include <map>
#include <optional>
#include <string>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/control/report.hpp"
#include "emulator/simulation/processes.hpp"
#include "emulator/simulation/record.hpp"
#include "scheduler/events.hpp"
#include "scheduler/jobs/jobs.hpp"
#include "scheduler/pools/metrics.hpp"
#include "scheduler/pools/pools.hpp"

namespace batchite::simulation {
namespace {

using nlohmann::json;
using scheduler::NodeState;

constexpr int maxFruitlessAttempts = 100;
constexpr std::size_t maxChanges = 20'000'000;
constexpr std::size_t instantsPerProgress = 256;

scheduler::Settings settingsFor(const Scenario& scenario, const Variant& variant) {
  scheduler::Settings settings = scenario.settings;
  settings.faults = variant.faults;
  settings.maxProcesses = 0;  // That limit protects this machine, and nothing runs on it.
  return settings;
}

scheduler::PoolSpec poolFor(const Scenario& scenario, const Variant& variant) {
  scheduler::PoolSpec pool = variant.pool;
  pool.configuration.startTask = std::make_shared<const scheduler::SpecialTask>();
  pool.configuration.interNodeCommunication = std::ranges::any_of(
      scenario.workloads, [&](const Workload& workload) { return variant.nodesFor(workload) > 1; });
  return pool;
}

/// Why a task could never start on this pool, whatever happened.
std::optional<std::string> findMisfit(const Scenario& scenario, const Variant& variant) {
  const int slots = variant.pool.configuration.slotsPerNode;
  const int poolNodes = variant.pool.target.dedicated + variant.pool.target.lowPriority;
  for (const Workload& workload : scenario.workloads) {
    const int nodes = variant.nodesFor(workload);
    const std::string task = fmt::format(R"(a task of "{}")", workload.name);
    if (workload.slots > slots) {
      return fmt::format("{} needs {} slots, and a node has {}", task, workload.slots, slots);
    }
    if (nodes > 1 && slots > 1) {
      return task + " runs on several nodes, which Azure allows only with one slot per node";
    }
    if (!variant.pool.autoScale && nodes > poolNodes) {
      return fmt::format("{} needs {} node{}, and the pool has {}", task, nodes,
                         nodes == 1 ? "" : "s", poolNodes);
    }
  }
  return std::nullopt;
}

/// An account with one pool, driven from instant to instant.
class Trial {
 public:
  Trial(const Scenario& scenario, const Variant& variant, const std::vector<DrawnTask>& tasks)
      : scenario_(scenario),
        variant_(variant),
        tasks_(tasks),
        opened_(scheduler::openAccount(settingsFor(scenario, variant), scenario.start)),
        pool_(addPool(account_, variant.name, poolFor(scenario, variant))),
        processes_(account_, scenario, variant) {
    for (const Workload& workload : scenario.workloads) {
      jobs_.push_back(&addJob(account_, workload.name, {.poolId = variant.name}));
    }
  }

  /// Returns why it stopped short, if it did.
  std::optional<std::string> run(const ProgressWatcher& watcher) {
    if (auto misfit = findMisfit(scenario_, variant_)) return misfit;
    for (std::size_t instant = 0; completed() < tasks_.size(); ++instant) {
      if (auto reason = reasonToStop()) return reason;
      if (watcher && instant % instantsPerProgress == 0) {
        watcher({variant_.name, completed(), tasks_.size(), account_.now() - scenario_.start});
      }
      playNextInstant();
    }
    return std::nullopt;
  }

  [[nodiscard]] json result() const {
    json result =
        api::poolResult(account_, variant_.name, scenario_.start, processes_.savedSlotHours());
    result["tasks"]["unfinished"] = tasks_.size() - completed();
    if (completed() < tasks_.size()) result["elapsedSeconds"] = nullptr;
    result["resizeErrors"] = resizeErrors_;
    if (formulaErrors_ > 0) {
      result["formulaErrors"] = {{"count", formulaErrors_}, {"last", lastFormulaError_}};
    }
    return result;
  }

 private:
  [[nodiscard]] std::size_t completed() const {
    return account_.statistics.succeeded + account_.statistics.failed;
  }

  [[nodiscard]] Time nextArrival() const {
    const std::size_t next = processes_.submitted();
    return next < tasks_.size() ? scenario_.start + tasks_[next].arrival : never;
  }

  [[nodiscard]] Time endOfPatience() const { return after(idleSince_, scenario_.giveUpAfter); }

  void playNextInstant() {
    const Time now = std::min({account_.timeline.nextDue(), processes_.nextEnd(), nextArrival(),
                               endOfPatience(), scenario_.start + scenario_.horizon});
    account_.timeline.moveTo(now);
    // Before the scheduler's timers, so that a task which ends as its node goes has succeeded.
    processes_.endDue();
    while (nextArrival() <= now) {
      const DrawnTask& task = tasks_[processes_.submitted()];
      processes_.submit(*jobs_[task.workload], task);
    }
    runUntil(account_, now);
    processes_.takeEffects();
    takeChanges();
    const bool idle = pool_.usedSlots == 0 && completed() < processes_.submitted();
    idleSince_ = idle ? std::min(idleSince_, now) : never;
  }

  /// The pool forgets its errors, so they are counted as they come.
  void takeChanges() {
    for (const scheduler::Change& change : account_.outbox.changes) {
      if (change.kind != scheduler::RecordKind::pool) continue;
      if (change.event == "updated") {  // Here, only a failed resize updates a pool.
        for (const scheduler::Problem& error : pool_.resizeErrors) ++resizeErrors_[error.code];
      } else if (change.event == "evaluated" && pool_.autoScaler->lastRun->evaluation.error) {
        ++formulaErrors_;
        lastFormulaError_ = change.detail;
      }
    }
    changes_ += account_.outbox.changes.size();
    account_.outbox.changes.clear();
  }

  /// A pool of fixed size does not try again for nodes that it failed to get.
  [[nodiscard]] bool noNodeWillCome() const {
    if (pool_.autoScaler || pool_.allocation != scheduler::AllocationState::steady) return false;
    const auto onItsWay = [](const auto& entry) { return entry.second.timer.due() != never; };
    return pool_.nodesIn(NodeState::waitingForStartTask) == 0 &&
           std::ranges::none_of(pool_.nodes, onItsWay);
  }

  [[nodiscard]] bool allTasksTried() const {
    return nextArrival() == never && std::ranges::all_of(jobs_, [](const scheduler::Job* job) {
             return job->counts.awaitingPickup == 0;
           });
  }

  [[nodiscard]] std::string stateOfPool() const {
    const auto point = currentPoint(account_, pool_);
    std::string state =
        fmt::format("with {} of {} target nodes usable", point.usableNodes, point.targetNodes);
    for (const NodeState broken : {NodeState::preempted, NodeState::unusable, NodeState::unknown,
                                   NodeState::startTaskFailed}) {
      const int nodes = pool_.nodesIn(broken);
      if (nodes > 0) state += fmt::format(", {} {}", nodes, nameOf(broken));
    }
    for (const scheduler::Problem& error : pool_.resizeErrors) {
      state += fmt::format(" ({})", error.code);
    }
    return state;
  }

  [[nodiscard]] std::optional<std::string> reasonToStop() const {
    if (idleSince_ != never && allTasksTried() && noNodeWillCome()) {
      return fmt::format("no task can start {}, and no more nodes will come", stateOfPool());
    }
    if (account_.now() >= endOfPatience()) {
      return fmt::format(R"(no task could start for {} {}; "giveUpAfter" sets how long to wait)",
                         formatDuration(scenario_.giveUpAfter), stateOfPool());
    }
    if (processes_.fruitlessAttempts() >= maxFruitlessAttempts) {
      return fmt::format("a task was requeued {} times while none ended or reached a checkpoint",
                         maxFruitlessAttempts);
    }
    if (account_.now() >= scenario_.start + scenario_.horizon &&
        processes_.nextEnd() > account_.now()) {
      return "the run reached its horizon of " + formatDuration(scenario_.horizon);
    }
    if (changes_ > maxChanges) return fmt::format("the run passed {} events", maxChanges);
    return std::nullopt;
  }

  const Scenario& scenario_;
  const Variant& variant_;
  const std::vector<DrawnTask>& tasks_;
  std::unique_ptr<scheduler::Account> opened_;
  scheduler::Account& account_ = *opened_;
  scheduler::Pool& pool_;
  Processes processes_;
  std::vector<scheduler::Job*> jobs_;  ///< By workload.

  Time idleSince_ = never;  ///< Since when tasks have waited with none running.
  std::size_t changes_ = 0;
  std::map<std::string, int> resizeErrors_;
  int formulaErrors_ = 0;
  std::string lastFormulaError_;
};

/// Runs the tasks on one variant until all have completed or it is clear that some will not, and
/// returns one of a record's `results`.
json runTrial(const Scenario& scenario, const Variant& variant, const std::vector<DrawnTask>& tasks,
              const ProgressWatcher& watcher) {
  Trial trial(scenario, variant, tasks);
  const std::optional<std::string> stopped = trial.run(watcher);
  json result = trial.result();
  result["stopped"] = stopped ? json(*stopped) : json();
  result["labels"] = variant.labels;
  result["assumed"] = {{"speed", variant.speed}};
  for (const Workload& workload : scenario.workloads) {
    if (variant.nodesFor(workload) == 1) continue;
    result["assumed"]["parallelEfficiency"] = variant.parallelEfficiency;
    result["assumed"]["nodesPerTask"][workload.name] = variant.nodesFor(workload);
  }
  priceResult(result, scenario.prices);
  return result;
}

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

}  // namespace batchite::simulation
