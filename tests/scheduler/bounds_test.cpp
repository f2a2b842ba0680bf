// Work that is done in slices, and histories that stay bounded.

#include "scheduler/jobs/schedules.hpp"
#include "tests/scheduler/harness.hpp"
#include "tests/scheduler/memory_store.hpp"

namespace batchite::scheduler::testing {
namespace {

void addManyTasks(Account& account, Job& job, int count, const char* command = "pass") {
  for (int number = 0; number < count; ++number) {
    addTask(account, job, taskOf(std::to_string(number), command));
  }
}

/// Returns how many slices it took.
int runInSlices(Account& account, Time until, std::size_t budget) {
  int slices = 1;
  for (; !runUntil(account, until, budget); ++slices) checkBookkeeping(account);
  return slices;
}

TEST_CASE("An instant that is cut into slices has the same history as a whole one") {
  const char* command = GENERATE("pass", "instant");
  const auto historyWith = [&](std::size_t budget) {
    Harness scene;
    addManyTasks(scene.account, scene.job(), 300, command);
    addPool(scene.account, "p", poolOf(50, 2));
    const int slices = runInSlices(scene.account, start + 1min, budget);
    std::vector<std::string> history;
    history.reserve(scene.account.outbox.changes.size());
    for (const Change& change : scene.account.outbox.changes) {
      history.push_back(formatTime(change.time) + change.id + std::string(change.event) +
                        change.detail);
    }
    return std::pair(slices, history);
  };
  const auto [slices, history] = historyWith(30);
  CHECK(slices > 20);
  CHECK(history == historyWith(100'000).second);
}

TEST_CASE_METHOD(Harness, "Reshaping a pool runs its formula, and leaves the rest to the slices") {
  Pool& p = pool(poolOf(0));
  Job& j = job();
  addManyTasks(account, j, 300);
  advance();
  PoolSpec spec = poolOf(0);
  spec.autoScale = {"$TargetDedicatedNodes = 100;"};

  reshapePool(account, p, spec, Deallocation::requeue);

  CHECK(p.target.dedicated == 100);
  CHECK(j.counts.running == 0);
  CHECK(runInSlices(account, account.now(), 5) > 5);
  CHECK(j.counts.running == 100);
}

TEST_CASE_METHOD(Harness, "A stored formula that no longer parses is an error of its next run") {
  PoolSpec spec = poolOf(0);
  spec.autoScale = {"$TargetDedicatedNodes = 1;", 5min};
  pool(spec).autoScaler->settings.formula = "1 +";
  MemoryStore store;
  store.follow(account);

  const auto restored = store.restore(account.settings);
  runUntil(*restored, restored->now() + 5min);

  const Pool& p = restored->pools.at("p");
  CHECK(p.autoScaler->lastRun->evaluation.error->kind == autoscale::FormulaError::Kind::syntax);
  CHECK(status(p) == "steady 1+0");
}

TEST_CASE_METHOD(Harness, "A large job is removed in steps, with the books right after each") {
  Pool& p = pool(poolOf(20));
  Job& j = job({.usesDependencies = true});
  addManyTasks(account, j, 300);
  addTask(account, j, taskOf("-blocked", "pass", {.dependencies = {.ids = {"299"}}}));
  advance(1min);
  deleteJob(account, j);
  CHECK(runInSlices(account, account.now(), 5) > 5);
  CHECK(account.jobs.empty());
  CHECK(firstNode(p).disk->retainedTasks == 0);
  CHECK(effects<RemoveFiles>().size() == 20);
}

TEST_CASE_METHOD(Harness, "A removal that a restart cuts short still clears every node") {
  pool(poolOf(200));
  Job& j = job({.document = newDocument()});
  addManyTasks(account, j, 300);
  advance(3min);
  deleteJob(account, j);
  while (!j.tasks.empty()) runUntil(account, account.now(), 1);
  REQUIRE(!j.disks.empty());

  MemoryStore store;
  store.follow(account);
  const auto restored = store.restore(account.settings);
  runUntil(*restored, restored->now());

  CHECK(restored->jobs.empty());
  CHECK(std::ranges::count_if(restored->outbox.effects, [](const Effect& effect) {
          return std::holds_alternative<RemoveFiles>(effect);
        }) == 200);
}

TEST_CASE_METHOD(Harness, "A schedule keeps its newest 10,000 jobs, and the statistics of all") {
  pool(poolOf(1));
  const Schedule& schedule = addSchedule(
      account, "s",
      {.recurrence = {.interval = 1min}, .job = {.poolId = "p", .manager = {{taskOf("m")}}}});
  runUntil(account, start + 10'049min + 30s);
  CHECK(account.jobs.size() == 10'000);
  CHECK(!account.jobs.contains("s:job-50"));
  CHECK(account.jobs.contains("s:job-51"));
  CHECK(schedule.statistics.succeeded == 10'050);
}

TEST_CASE_METHOD(Harness, "The histories of the oldest deleted pools are forgotten") {
  pool(poolOf(1), "kept");
  MemoryStore store;
  for (int number = 0; number < 2000; ++number) {
    if (number == 5) store.follow(account);
    Pool& brief = addPool(account, std::to_string(number), poolOf(1));
    runUntil(account, account.now() + 1s);
    deletePool(account, brief);
  }
  advance();
  store.follow(account);
  CHECK(account.activity.size() == 1001);
  CHECK(account.usage.size() == 1001);
  CHECK(account.usage.contains("kept"));
  CHECK(!account.usage.contains("999"));
  CHECK(account.usage.contains("1000"));
}

TEST_CASE_METHOD(Harness, "What a long history drops is dropped from the store too") {
  PoolSpec spec = poolOf(0);
  spec.autoScale = {"$TargetDedicatedNodes = 1 - $TargetDedicatedNodes;", 5min};
  const Pool& p = pool(spec);
  MemoryStore store;
  for (const Duration wait : std::initializer_list<Duration>{144h, 48h}) {
    runUntil(account, account.now() + wait);
    store.follow(account);
  }
  CHECK(p.autoScaler->history.series().numbers().begin > 0);
  CHECK(p.activity->series().numbers().begin > 0);
  CHECK(store.restore(account.settings)->pools.at("p").activity->points() == p.activity->points());
}

TEST_CASE("A long usage history loses its oldest intervals, and keeps its total") {
  UsageHistory usage;
  for (int step = 0; step < 30'000; ++step) {
    usage.record(start + step * 15min, {1 + step % 2, 0}, poolOf(0).configuration.size);
  }
  CHECK(usage.coreHours(start, start + 30'000 * 15min).dedicated == 30'000 * 0.75);
  const Time first = usage.nextInUse(start);
  CHECK(first == start + 10'000 * 15min);
  CHECK(usage.coreHours(first, first + 30min).dedicated == 1.5);
}

}  // namespace
}  // namespace batchite::scheduler::testing
