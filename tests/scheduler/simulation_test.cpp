// Random commands, failures and clock steps, with every invariant checked after each.
// BATCHITE_SEEDS picks the seeds: `17`, or `1-5000`.

#include <algorithm>
#include <cstdint>
#include <cstdlib>
#include <memory>
#include <optional>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "fixtures/catch2.hpp"
#include "scheduler/account_commands.hpp"
#include "scheduler/errors.hpp"
#include "scheduler/events.hpp"
#include "scheduler/faults/faults.hpp"
#include "scheduler/jobs/jobs.hpp"
#include "scheduler/jobs/schedules.hpp"
#include "scheduler/pools/autoscaler.hpp"
#include "scheduler/pools/pools.hpp"
#include "scheduler/rest.hpp"
#include "scheduler/restore.hpp"
#include "scheduler/runs/runs.hpp"
#include "scheduler/skipping.hpp"
#include "scheduler/why/explanations.hpp"
#include "tests/scheduler/checkers.hpp"
#include "tests/scheduler/memory_store.hpp"
#include "tests/scheduler/specs.hpp"
#include "tests/scheduler/workload.hpp"

namespace batchite::scheduler::testing {
namespace {

/// In the order in which they will fire. Runs end with the emulator, and a point changes no record.
auto storedTimers(const Account& account, bool ofPools = true) {
  std::vector<std::tuple<Time, std::uint64_t, bool, Alarm>> timers;
  for (const Timer* timer : account.timeline.pending()) {
    const Due due = timer->place();
    const Alarm alarm = timer->alarm();
    if (alarm == Alarm::runEnd || alarm == Alarm::runTimeLimit || alarm == Alarm::activityPoint)
      continue;
    if (!ofPools && alarm <= Alarm::nodeTransition) continue;
    timers.emplace_back(due.time, due.order, due.yields, alarm);
  }
  return timers;
}

/// What happens to the account when the emulator is stopped, which ends its processes.
enum class Outage : std::uint8_t {
  none,
  keepsMemory,
  losesMemory,  ///< It goes on from its data folder, or from a snapshot.
};

class Simulation {
 public:
  explicit Simulation(std::uint64_t seed, Outage outage = Outage::none)
      : workload_(seed),
        slices_(seed + static_cast<std::uint64_t>(outage)),
        outage_(outage),
        account_(std::make_unique<Account>(workload_.settings(), start)) {
    if (outage == Outage::losesMemory) store_.emplace();
  }

  /// Each reported change, and all that clients could see at each outage.
  [[nodiscard]] const std::vector<std::string>& log() const { return log_; }

  const HistoryChecker& run() {
    constexpr int steps = 300;
    for (int step = 0; step < steps; ++step) {
      if (outage_ != Outage::none && workload_.oneIn(15)) haveOutage();
      if (workload_.oneIn(5)) {
        endAnyProcess();
      } else {
        command();
      }
      // Without this, the next command comes before anything has followed from the last.
      if (!workload_.oneIn(4)) {
        advance(workload_.pick<Duration>({0s, 0s, 0s, 0s, 500ms, 1s, 2s, 10s, 10s, 1min, 6min}));
        if (step % 5 == 0) checkExplanations();
        if (workload_.oneIn(8)) hurry();
      }
      if (workload_.oneIn(8)) look();
    }
    stopFailures();
    requirePassingStatesEnded();
    requireTasksFinishOn(4);
    requireTasksFinishOn(1);
    requireNothingLeft();
    return history_;
  }

 private:
  void check() {
    for (const Change& change : account_->outbox.changes) {
      log_.push_back(fmt::format("{} {} {}/{} {} {}", formatTime(change.time), nameOf(change.kind),
                                 change.owner, change.id, change.event, change.detail));
    }
    history_.follow(*account_);
    machine_.perform(*account_);
    checkBookkeeping(*account_);
    account_->outbox = {};
    if (store_) store_->follow(*account_);
  }

  void reload(bool fromSnapshot) {
    if (fromSnapshot) {
      store_.emplace();
      account_->unsaved.reset();
    }
    store_->follow(*account_);
    std::unique_ptr<Account> restored = store_->restore(account_->settings);
    checkBookkeeping(*restored);
    expect(snapshotOf(*restored) == snapshotOf(*account_), "a restored account looks the same");
    expect(storedTimers(*restored) == storedTimers(*account_), "timers keep their order");
    account_ = std::move(restored);
  }

  /// As a stored run has none.
  void forgetProcesses() {
    for (auto& [id, run] : account_->runs) {
      run.exitCodeIfKilled = killedExitCode(run.os);
      if (std::exchange(run.real, false)) --account_->realRuns;
    }
  }

  void haveOutage() {
    for (const auto& [key, print] : snapshotOf(*account_))
      log_.push_back(fmt::format("{} is {}", key, print.digest));
    const bool fromSnapshot = workload_.oneIn(3);
    if (store_) {
      reload(fromSnapshot);
    } else {
      forgetProcesses();
    }
    machine_.crash();
    resumeAt(*account_, account_->now() + workload_.pick<Duration>({0s, 0s, 1s, 1min, 1h}));
    for (const auto& [id, job] : account_->jobs) {
      expect(job.placed.empty(), "a restart takes every task off its node", id);
    }
    check();
  }

  void checkExplanation(const Task& task) const {
    const Explanation why = explain(*account_, task);
    expect(
        task.life.state != TaskState::active || (why.outlook != Outlook::fine && !why.cure.empty()),
        "a task that waits has a cause and a cure", why.cause);
    if (why.code != Cause::slotsBusy && why.code != Cause::outranked) return;
    expect(account_->pools.at(task.job->poolId).usedSlots > 0, "only work makes a pool busy",
           why.cause);
  }

  void checkExplanations() const {
    for (const auto& [jobId, job] : account_->jobs) {
      for (const auto& [id, task] : job.tasks) checkExplanation(task);
      std::int64_t explained = 0;
      for (const Explanation& why : explain(*account_, job)) {
        if (why.code != Cause::succeeded) explained += why.tasks;
      }
      expect(explained == std::ssize(job.tasks) - job.counts.succeeded,
             "a job's explanations count each task once", jobId);
      expect(!summarize(*account_, job).cause.empty(), "every job has a summary", jobId);
    }
    expect(!unrest(*account_) || !explainUnrest(*account_, nullptr).empty() ||
               !account_->schedules.empty() || !account_->certificates.empty(),
           "a wait that times out has an explanation", unrest(*account_).value_or(""));
  }

  void command() {
    const Time due = account_->timeline.nextDue();
    try {
      workload_.command(*account_);
    } catch (const BatchError& error) {
      expect(account_->outbox.changes.empty() && account_->outbox.effects.empty() &&
                 account_->timeline.nextDue() == due &&
                 snapshotOf(*account_) == history_.snapshot(),
             "a refused command changes nothing", error.what());
      checkBookkeeping(*account_);
      return;
    }
    check();
  }

  void endProcess(const ProcessEnded& ended) {
    machine_.end(ended);
    processEnded(*account_, ended);
    check();
  }

  void endAnyProcess() {
    const std::vector<RunId> runs = machine_.running();
    if (runs.empty() || workload_.oneIn(10)) {
      // Its exit crossed the kill.
      processEnded(*account_, {machine_.lastKilled(), 0});
      expect(account_->outbox.changes.empty(), "the exit of a killed process is ignored");
      return;
    }
    ProcessEnded ended{runs.at(workload_.below(static_cast<int>(runs.size()))),
                       workload_.pick({0, 0, 0, 1, -9})};
    if (workload_.oneIn(10)) ended.outcome = static_cast<LaunchFault>(workload_.below(3));
    ended.leftProcesses = std::holds_alternative<int>(ended.outcome) && !workload_.oneIn(3);
    endProcess(ended);
  }

  void advance(Duration wait) {
    const Time until = account_->now() + wait;
    for (bool done = false; !done;) {
      done = runUntil(*account_, until, slices_.pick<std::size_t>({10, 100, 1000}));
      check();
      if (!isMidInstant(*account_)) checkNothingFits(*account_);
    }
  }

  void look() {
    observe(*account_);
    advance(0s);
    expect(!account_->timeline.isAnyYielding(), "a look ends every unobserved transition");
  }

  void hurry() {
    const Time now = account_->now();
    const auto others = storedTimers(*account_, /*ofPools=*/false);
    const auto placed = [&] {
      std::size_t count = 0;
      for (const auto& [id, job] : account_->jobs) count += job.placed.size();
      return count;
    };
    const std::size_t before = placed();
    hurryPools(*account_);
    // The resize may use up a fault, which cancels its timers.
    expect(account_->now() == now &&
               std::ranges::includes(others, storedTimers(*account_, /*ofPools=*/false)),
           "hurrying a pool ages nothing else");
    expect(placed() == before, "hurrying a pool takes no task off its node");
    check();
    advance(0s);
  }

  /// Lets every process succeed, until no timer is left but for the end of tasks' lives.
  void runOut() {
    for (int round = 0; !machine_.running().empty() ||
                        account_->timeline.nextDue() < account_->now() + std::chrono::days(30) ||
                        !account_->poolsToPlace.empty();
         ++round) {
      expect(round < 100, "all comes to rest");
      while (!machine_.running().empty()) endProcess({machine_.running().front(), 0});
      advance(48h);
    }
  }

  void stopFailures() {
    while (!account_->faults.empty()) removeFault(*account_, account_->faults.begin()->second);
    setRules(*account_, {Rule{}});
    account_->settings.quota = {};
    for (auto& [id, schedule] : account_->schedules) {
      if (schedule.live()) terminateSchedule(*account_, schedule);
    }
    for (auto& [id, pool] : account_->pools) {
      if (pool.state == PoolState::active) disableAutoScale(*account_, pool);
    }
    check();
    runOut();
  }

  void requirePassingStatesEnded() const {
    const std::set<std::string_view> lasting{
        "steady",   "idle",    "offline", "starttaskfailed", "deallocated", "preempted",
        "unusable", "unknown", "active",  "disabled",        "completed",   "deletefailed"};
    for (const auto& [key, print] : history_.snapshot()) {
      expect(lasting.contains(print.state), "every passing state ends", key);
    }
    for (const auto& [id, pool] : account_->pools) {
      expect(pool.state == PoolState::active, "every deletion ends", id);
    }
  }

  void deletePools() {
    for (auto& [id, pool] : account_->pools) deletePool(*account_, pool);
    check();
    runOut();
  }

  /// Gives every job a healthy pool, on which all that fits must complete.
  void requireTasksFinishOn(int slotsPerNode) {
    deletePools();
    PoolSpec spec = poolOf(3, slotsPerNode);
    spec.configuration.interNodeCommunication = true;
    for (const auto& [id, backlog] : account_->backlogs) addPool(*account_, id, spec);
    for (auto& [id, job] : account_->jobs) {
      if (job.live()) enableJob(*account_, job);
    }
    check();
    runOut();
    requirePassingStatesEnded();
    for (const auto& [jobId, job] : account_->jobs) {
      for (const auto& [id, task] : job.tasks) {
        const bool fits = task.spec.slots <= slotsPerNode &&
                          (task.spec.details->instances == 1 || slotsPerNode == 1);
        expect(job.life.state != JobState::active || task.wait != Wait::slots || !fits,
               "every runnable task finishes", id);
      }
    }
  }

  void requireNothingLeft() {
    for (auto& [id, schedule] : account_->schedules) deleteSchedule(*account_, schedule);
    for (auto& [id, job] : account_->jobs) {
      if (job.schedule == nullptr) deleteJob(*account_, job);
    }
    deletePools();
    expect(account_->pools.empty() && account_->jobs.empty() && account_->schedules.empty() &&
               machine_.clean() && !unrest(*account_),
           "deleting everything leaves nothing");
  }

  Workload workload_;
  Workload slices_;  ///< Draws apart, since how work is sliced must change nothing.
  Outage outage_;
  std::unique_ptr<Account> account_;
  std::optional<MemoryStore> store_;
  HistoryChecker history_;
  Machine machine_;
  std::vector<std::string> log_;
};

template <class State>
void checkAllReached(const std::set<std::string>& reached, RecordKind kind) {
  for (const std::string_view state : Spelling<State>::names) {
    const std::string name = std::string(nameOf(kind)) + ' ' + std::string(state);
    INFO(name);
    CHECK(reached.contains(name));
  }
}

std::pair<std::uint64_t, std::uint64_t> seedsOr(const char* usual) {
  const char* chosen = std::getenv("BATCHITE_SEEDS");
  const std::string_view seeds = chosen != nullptr ? chosen : usual;
  const auto first = parseNumber<std::uint64_t>(seeds.substr(0, seeds.find('-')));
  const auto last = parseNumber<std::uint64_t>(seeds.substr(seeds.find('-') + 1));
  REQUIRE((first && last));
  return {*first, *last};
}

TEST_CASE("Random histories keep every invariant", "[simulation]") {
  const auto [first, last] = seedsOr("1-24");
  std::set<std::string> reached;
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    INFO("BATCHITE_SEEDS=" << seed);
    CHECK_NOTHROW(reached.merge(std::set(Simulation(seed).run().reached())));
  }
  if (std::getenv("BATCHITE_SEEDS") != nullptr) return;
  checkAllReached<AllocationState>(reached, RecordKind::pool);
  checkAllReached<NodeState>(reached, RecordKind::node);
  checkAllReached<JobState>(reached, RecordKind::job);
  checkAllReached<TaskState>(reached, RecordKind::task);
  checkAllReached<ScheduleState>(reached, RecordKind::schedule);
}

TEST_CASE("Restarts and restores give the same history as an account that stays in memory",
          "[restarts]") {
  const auto [first, last] = seedsOr("1-8");
  for (std::uint64_t seed = first; seed <= last; ++seed) {
    INFO("BATCHITE_SEEDS=" << seed);
    Simulation kept(seed, Outage::keepsMemory);
    Simulation reloaded(seed, Outage::losesMemory);
    CHECK_NOTHROW(kept.run());
    CHECK_NOTHROW(reloaded.run());
    const auto [one, other] = std::ranges::mismatch(kept.log(), reloaded.log());
    CHECK((one != kept.log().end() ? *one : "") == (other != reloaded.log().end() ? *other : ""));
  }
}

TEST_CASE("The same seed gives the same history") {
  // Side by side, so that their records have different addresses.
  Simulation one(100);
  Simulation same(100);
  Simulation other(101);
  const std::uint64_t digest = one.run().digest();
  CHECK(same.run().digest() == digest);
  CHECK(other.run().digest() != digest);
}

}  // namespace
}  // namespace batchite::scheduler::testing
