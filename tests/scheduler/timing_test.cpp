// Transitions that last until someone looks, and pools that the `skip` clock hurries.

#include "scheduler/faults/faults.hpp"
#include "scheduler/pools/autoscaler.hpp"
#include "scheduler/pools/nodes.hpp"
#include "scheduler/skipping.hpp"
#include "tests/scheduler/harness.hpp"

namespace batchite::scheduler::testing {
namespace {

constexpr const char* followTasks = "$TargetDedicatedNodes = max($PendingTasks.GetSample(1))";

struct Timing : Harness {
  Pool& scaled(const std::string& formula, const std::string& id = "p") {
    PoolSpec spec = poolOf(0);
    spec.autoScale = {formula, 5min};
    return pool(spec, id);
  }

  void look() {
    observe(account);
    advance();
  }

  /// Until there is no more to hurry. Returns how often there was.
  int hurry() {
    int times = 0;
    for (; hurryPools(account); ++times) advance();
    return times;
  }
};

TEST_CASE_METHOD(Timing, "An unobserved transition lasts as on Azure") {
  observed();
  Pool& p = pool(poolOf(1));
  advance(39s);
  CHECK(status(p) == "resizing 0+0");
  advance(55s);
  CHECK(status(firstNode(p)) == "starting");
  advance(1s);
  CHECK(status(firstNode(p)) == "idle");
}

TEST_CASE_METHOD(Timing, "A look ends transitions and those that follow, and no later ones") {
  observed();
  Pool& p = pool(poolOf(1));
  look();
  CHECK(status(firstNode(p)) == "idle");
  CHECK(account.now() == start);
  deletePool(account, p);
  advance();
  CHECK_THROWS_WITH(pool(poolOf(1)), "PoolBeingDeleted");
  look();
  CHECK(account.pools.empty());
}

TEST_CASE_METHOD(Timing, "A delay that was set lasts whoever looks") {
  observed();
  account.settings.delays.nodeStart = 1min;
  Pool& p = pool(poolOf(1));
  look();
  CHECK(status(firstNode(p)) == "starting");
}

TEST_CASE_METHOD(Timing, "Work ends the transitions that it needs, and no others") {
  observed();
  Pool& p = pool(poolOf(2));
  const Pool& other = pool(poolOf(1), "other");
  Job& j = job();
  advance();
  CHECK(status(p) == "resizing 0+0");
  CHECK(status(task(j, taskOf("a", "long"))) == "running");
  CHECK(p.nodesIn(NodeState::idle) == 1);
  CHECK(status(other) == "resizing 0+0");

  disableJob(account, j, Deallocation::requeue);
  enableJob(account, j);
  advance();
  CHECK(j.counts.running == 1);

  deletePool(account, p);
  advance();
  CHECK(p.nodesIn(NodeState::leavingPool) == 2);
}

TEST_CASE_METHOD(Timing, "A pool that tasks wait for is hurried, and nothing else ages") {
  realistic();
  const Pool& p = scaled(followTasks);
  const Pool& other = scaled("$TargetDedicatedNodes = $PendingTasks.Count()", "other");
  advance(10s);
  CHECK(hurry() == 0);
  Job& j = job({.maxWallClock = 1min});
  const Task& t = task(j, taskOf("t", "process"));
  advance(1s);
  CHECK(hurry() == 4);
  CHECK(status(t) == "running");
  CHECK(status(p) == "steady 1+0");
  CHECK(status(other) == "steady 0+0");
  CHECK(account.now() == start + 11s);
}

TEST_CASE_METHOD(Timing, "A formula gets the samples that it lacks, even a day's") {
  const Pool& p =
      scaled("$TargetDedicatedNodes = 1 + max($ActiveTasks.GetSample(TimeInterval_Hour * 20))");
  CHECK(hurry() == 1);
  CHECK(status(p) == "steady 1+0");
  CHECK(p.autoScaler->lastRun->time == start);
}

TEST_CASE_METHOD(Timing, "A hurried formula sees time pass, until it is replaced") {
  const std::string age = "age = time() - time(\"" + formatTime(start) + "\");";
  Pool& p = scaled(age + "$TargetDedicatedNodes = age < TimeInterval_Minute * 20 ? 0 : 1");
  CHECK(status(task(job(), taskOf("t", "long"))) == "active");
  hurry();
  CHECK(p.autoScaler->lastRun->evaluation.results.ends_with("age=PT20M"));
  enableAutoScale(account, p, age, {});
  advance();
  CHECK(p.autoScaler->lastRun->evaluation.results.ends_with("age=PT0S"));
}

TEST_CASE_METHOD(Timing, "A hurried formula's time waits for the clock, in its trials too") {
  const std::string formula = "age = time() - time(\"" + formatTime(start) + "\");" +
                              "$TargetDedicatedNodes = age < TimeInterval_Minute * 20 ? 0 : 1";
  const Pool& p = scaled(formula);
  task(job(), taskOf("t", "long"));
  hurry();
  for (const char* age : {"age=PT20M", "age=PT20M", "age=PT30M"}) {
    advance(10min);
    CHECK(p.autoScaler->lastRun->evaluation.results.ends_with(age));
    CHECK(tryFormula(account, p, formula).evaluation.results.ends_with(age));
  }
}

TEST_CASE_METHOD(Timing, "A formula that will add no node is left alone") {
  const Pool& p = scaled("$TargetDedicatedNodes = $PendingTasks.Count() < 5 ? 1 : 0");
  Job& j = job();
  const Task& first = task(j, taskOf("a", "process"));
  task(j, taskOf("b", "process"));
  CHECK(hurry() == 0);
  CHECK(status(first) == "running");
  CHECK(p.autoScaler->hurriedTo == Time());
}

TEST_CASE_METHOD(Timing, "Hurrying ends if it gets no task running") {
  const Pool& p = scaled("$TargetDedicatedNodes = $TargetDedicatedNodes + 1");
  TaskSpec wide = taskOf("t");
  wide.slots = 2;
  task(job(), wide);
  CHECK(hurry() == 24);
  CHECK(status(p) == "steady 25+0");
}

TEST_CASE_METHOD(Timing, "Jobs of equal priority take turns, unless the pool goes by age") {
  const bool byAge = GENERATE(false, true);
  std::vector<Job*> jobs{&job({}, "a"), &job({}, "b"), &job({.priority = 1}, "urgent")};
  for (Job* each : jobs) {
    for (const char* id : {"1", "2", "3", "4"}) task(*each, taskOf(id, "long"));
  }
  PoolSpec spec = poolOf(8);
  spec.configuration.oldestJobFirst = byAge;
  pool(spec);
  CHECK(jobs[0]->counts.running == (byAge ? 4 : 2));
  CHECK(jobs[1]->counts.running == (byAge ? 0 : 2));
  CHECK(jobs[2]->counts.running == 4);
}

TEST_CASE_METHOD(Timing, "A pool goes on seeking Spot nodes, but not dedicated ones") {
  addFault(account, {.kind = FaultKind::capacity, .length = 7min, .count = 1000, .cores = 0});
  const Pool& spot = pool(poolOf(0, 1, 2));
  const Pool& mixed = pool(poolOf(1, 1, 2), "mixed");
  advance(9min);
  CHECK(status(spot) == "steady 0+0 AllocationFailed");
  advance(1min);
  CHECK(status(spot) == "steady 0+2");
  CHECK(status(mixed) == "steady 0+2 AllocationFailed");
}

TEST_CASE_METHOD(Timing, "A stopped resize seeks no Spot nodes, and has its time-out no more") {
  realistic();
  Pool& p = pool(poolOf(0));
  advance(1min);
  resizePool(account, p, {0, 2}, {.timeout = 8min});
  CHECK(p.resizeTimeout == 8min);
  stopResize(account, p);
  advance(1h);
  CHECK(status(p) == "steady 0+0 ResizeStopped");
  CHECK(p.resizeTimeout == defaultResizeTimeout);
}

}  // namespace
}  // namespace batchite::scheduler::testing
