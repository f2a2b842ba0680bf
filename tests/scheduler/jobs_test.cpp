#include "scheduler/jobs/schedules.hpp"
#include "scheduler/pools/nodes.hpp"
#include "scheduler/pools/resize.hpp"
#include "tests/scheduler/harness.hpp"

namespace batchite::scheduler::testing {
namespace {

using Minutes = std::vector<std::int64_t>;

/// When the schedule's jobs were made.
Minutes jobTimes(const Schedule& schedule) {
  Minutes minutes;
  for (int number = 1; number <= schedule.jobsMade; ++number) {
    minutes.push_back((schedule.jobs.at(schedule.jobId(number))->created - start) / 1min);
  }
  return minutes;
}

JobSpec lasting(Duration length) {
  return {.poolId = "p", .maxWallClock = length};
}

// Jobs

TEST_CASE_METHOD(Harness, "Disabling a job treats its tasks as the option says") {
  const auto [option, outcome] = GENERATE(std::pair(Deallocation::requeue, "active"),
                                          std::pair(Deallocation::terminate, "TaskEnded"),
                                          std::pair(Deallocation::taskCompletion, "success"));
  pool(poolOf(1));
  Job& j = job();
  const Task& running = task(j, taskOf("running"));
  const Task& waiting = task(j, taskOf("waiting"));
  disableJob(account, j, option);
  advance(9s);
  CHECK(status(j) == (option == Deallocation::taskCompletion ? "disabling" : "disabled"));
  advance(1h);
  CHECK(status(running) == outcome);
  CHECK(status(waiting) == "active");
  CHECK(j.life.previous == JobState::active);
  enableJob(account, j);
  advance(1h);
  CHECK(status(waiting) == "success");
  CHECK(history("j") == "active disabling disabled enabling active");
}

TEST_CASE_METHOD(Harness, "A job that ends kills what runs, and leaves what waits") {
  pool(poolOf(1));
  Job& j = job();
  const Task& running = task(j, taskOf("running"));
  Task& waiting = task(j, taskOf("waiting"));
  realistic();
  terminateJob(account, j, "mine");
  CHECK(status(j) == "terminating mine");
  CHECK_THROWS_WITH(task(j, taskOf("t")), "JobBeingTerminated");
  advance(2s);
  CHECK(status(running) == "TaskEnded");
  CHECK(status(waiting) == "active");
  CHECK_THROWS_WITH(job(), "JobCompleted");
  deleteJob(account, j);
  CHECK_THROWS_WITH(terminateTask(account, waiting), "JobBeingDeleted");
  deleteJob(account, j, true);
  CHECK(j.life.previous == JobState::completed);
  advance();
  CHECK(account.jobs.empty());
  CHECK(effects<RemoveFiles>().at(0).directory.path == "workitems/j");
}

TEST_CASE_METHOD(Harness, "A job ends by itself") {
  pool(poolOf(1));
  SECTION("when its tasks are complete, leaving time to add the first") {
    Job& j = job({.terminateWhenTasksComplete = true});
    advance(1s);
    task(j, taskOf("t", "fail"));
    CHECK_THROWS_WITH(updateJob(account, j, {.poolId = "p"}), "InvalidPropertyValue");
    advance(1h);
    CHECK(status(j) == "completed AllTasksComplete");
    CHECK(j.ended == start + 13s);
  }
  SECTION("not while a task is blocked, but at its wall-clock limit") {
    Job& j =
        job({.maxWallClock = 1h, .usesDependencies = true, .terminateWhenTasksComplete = true});
    task(j, taskOf("t", "pass", {.dependencies = {{"missing"}}}));
    advance(2h);
    CHECK(status(j) == "completed MaxWallClockTimeExpiry");
    CHECK(j.ended == start + 1h);
  }
}

TEST_CASE_METHOD(Harness, "A job moves to another pool only while it is disabled") {
  pool(poolOf(1), "q");
  Job& j = job();
  const Task& t = task(j, taskOf("t"));
  CHECK_THROWS_WITH(updateJob(account, j, {.poolId = "q"}), "OperationInvalidForCurrentState");
  disableJob(account, j, Deallocation::requeue);
  advance();
  updateJob(account, j, {.poolId = "q"});
  enableJob(account, j);
  advance();
  CHECK(status(t) == "running");
}

TEST_CASE_METHOD(Harness, "Jobs and schedules share ids and a quota, which completed ones free") {
  account.settings.quota.activeJobs = 2;
  Job& j = job();
  addSchedule(account, "s", {.job = lasting(forever)});
  CHECK_THROWS_WITH(job({}, "s"), "JobScheduleWithSameIdExists");
  CHECK_THROWS_WITH(addSchedule(account, "j", {}), "JobWithSameIdExists");
  CHECK_THROWS_WITH(job({}, "k"), "ActiveJobAndScheduleQuotaReached");
  terminateJob(account, j, "");
  advance();
  CHECK_NOTHROW(job({}, "k"));
}

// Special tasks

TEST_CASE_METHOD(Harness, "A manager starts first, may keep its node, and may end its job") {
  const bool kills = GENERATE(true, false);
  const bool exclusive = GENERATE(true, false);
  Job& j = job({.manager = JobManager{taskOf("manager", "fail"), kills, exclusive}});
  const Task& t = task(j, taskOf("t", "long"));
  pool(poolOf(1, 2));
  CHECK(status(*j.manager) == "running");
  CHECK(status(t) == (exclusive ? "active" : "running"));
  advance(10s);
  CHECK(status(j) == (kills ? "completed JMComplete" : "active"));
}

TEST_CASE_METHOD(Harness, "A manager can refuse Spot nodes") {
  Pool& p = pool(poolOf(0, 1, 1));
  const Job& j = job({.manager = JobManager{taskOf("manager"), true, true, false}});
  advance();
  CHECK(status(*j.manager) == "active");
  resizePool(account, p, {1}, {});
  advance();
  CHECK(j.manager->disk->node->tier == Tier::dedicated);
}

TEST_CASE_METHOD(Harness, "A manager that must restart displaces a task of no higher priority") {
  const int priority = GENERATE(0, 1);
  pool(poolOf(2));
  const Job& j = job({.manager = JobManager{taskOf("manager", "long")}});
  const Task& t = task(job({.priority = priority}, "other"), taskOf("t", "long"));
  disableScheduling(account, *j.manager->disk->node, Deallocation::requeue);
  advance();
  CHECK(status(j) == "active");
  CHECK(status(*j.manager) == (priority == 0 ? "running" : "active"));
  CHECK(status(t) == (priority == 0 ? "active" : "running"));
}

TEST_CASE_METHOD(Harness, "Preparation runs once on each node used, and tasks can wait for it") {
  const bool waits = GENERATE(true, false);
  pool(poolOf(2, 2));
  Job& j =
      job({.maxParallelTasks = 1,
           .preparation = special({.id = "prep", .commandLine = "pass", .waitForSuccess = waits})});
  CHECK_THROWS_WITH(task(j, taskOf("PREP")), "TaskIdSameAsJobPreparationTask");
  const std::string node = task(j, taskOf("first")).disk->nodeId;
  task(j, taskOf("second", "pass", {.affinityId = node}));
  advance(1h);
  CHECK(history("first") ==
        (waits ? "active preparing running completed" : "active running completed"));
  CHECK(history("second") == "active running completed");
  CHECK(j.nodes.size() == 1);
}

TEST_CASE_METHOD(Harness, "A failed preparation bars its job from the node until a reimage") {
  Node& node = firstNode(pool(poolOf(1)));
  const Task& t = task(job({.preparation = special({"prep", "fail"})}), taskOf("t"));
  advance(10s);
  CHECK(status(task(job({}, "other"), taskOf("u", "instant"))) == "success");
  rebootNode(account, node, Deallocation::requeue);
  advance(1h);
  CHECK(history("t") == "active preparing active");
  reimageNode(account, node, Deallocation::requeue);
  advance();
  CHECK(status(t) == "preparing");
  CHECK(t.requeues == 0);
}

TEST_CASE_METHOD(Harness, "Preparation reruns after a reboot if asked to or interrupted") {
  const bool asked = GENERATE(true, false);
  const bool interrupted = GENERATE(true, false);
  Node& node = firstNode(pool(poolOf(1)));
  const Task& t = task(job({.preparation = special(
                                {.id = "prep", .commandLine = "pass", .rerunAfterReboot = asked})}),
                       taskOf("t", "long"));
  advance(interrupted ? 5s : 15s);
  rebootNode(account, node, Deallocation::requeue);
  advance();
  CHECK(status(t) == (asked || interrupted ? "preparing" : "running"));
}

TEST_CASE_METHOD(Harness, "A job is terminating until its releases have ended") {
  Node& node = firstNode(pool(poolOf(1)));
  Job& j = job({.preparation = special({"prep", "instant"}), .release = special({"rel", "fail"})});
  task(j, taskOf("t", "long"));
  terminateJob(account, j, "mine");
  advance(5s);
  CHECK(status(node) == "idle");
  Duration end = 5s;
  SECTION("even in failure") {
    end = 10s;
  }
  SECTION("which a reboot starts again") {
    account.settings.delays.reboot = 1min;
    rebootNode(account, node, Deallocation::requeue);
    end = 75s;
  }
  SECTION("or their disks have gone") {
    reimageNode(account, node, Deallocation::requeue);
  }
  SECTION("or it is forced") {
    terminateJob(account, j, "other", true);
  }
  advance(1h);
  CHECK(status(j) == "completed mine");
  CHECK(j.ended == start + end);
  deleteJob(account, j);
  CHECK(account.runs.empty());
}

TEST_CASE_METHOD(Harness, "Deleting a live job releases the nodes whose preparation ended") {
  const bool ended = GENERATE(true, false);
  pool(poolOf(1));
  Job& j = job({.preparation = special({"prep", ended ? "instant" : "long"}),
                .release = special({"rel", "process"})});
  task(j, taskOf("t", "long"));
  deleteJob(account, j);
  advance();
  CHECK(effects<StartProcess>().empty() == !ended);
  CHECK(account.jobs.contains("j") == ended);
}

// Auto pools

TEST_CASE_METHOD(Harness, "An auto pool comes and goes with its job, unless it is kept") {
  const bool keep = GENERATE(true, false);
  Job& j = job({.autoPool = AutoPool{"mine", false, keep, poolOf(1)}});
  CHECK(j.poolId.starts_with("mine_"));
  CHECK(status(task(j, taskOf("t"))) == "running");
  terminateJob(account, j, "");
  advance();
  CHECK(account.pools.contains(j.poolId) == keep);
}

TEST_CASE_METHOD(Harness, "An auto pool that cannot be made fails the job, not the request") {
  account.settings.quota.pools = 0;
  const JobSpec spec{.autoPool = AutoPool{.pool = poolOf(1)}};
  const Job& j = job(spec);
  CHECK(status(j) == "completed");
  CHECK(j.schedulingError->code == "AutoPoolCreationFailedWithQuotaReached");
  addSchedule(account, "s", {.job = spec});
  advance();
  CHECK(history("s") == "active completed");
}

TEST_CASE_METHOD(Harness, "A schedule's jobs share its auto pool, or replace a deleted one") {
  const bool deleted = GENERATE(true, false);
  account.settings.delays.nodeRemoval = 1h;
  Schedule& s =
      addSchedule(account, "s",
                  {{.interval = 10min},
                   {.autoPool = AutoPool{"", true, false, poolOf(1)}, .maxWallClock = 1min}});
  advance(5min);
  if (deleted) deletePool(account, account.pools.begin()->second);
  advance(5min);
  CHECK((s.jobs.at("s:job-1")->poolId != s.jobs.at("s:job-2")->poolId) == deleted);
  terminateSchedule(account, s);
  advance(2h);
  CHECK(account.pools.empty());
}

// Schedules

TEST_CASE_METHOD(Harness, "A schedule makes one job at a time, within its windows") {
  struct Row {
    Recurrence recurrence;
    Duration jobLength;
    Minutes jobs;
    std::optional<Time> ended;
  };
  const Row row =
      GENERATE(Row{{}, 5min, {0}, start + 5min}, Row{{start + 20min}, 5min, {20}, start + 25min},
               Row{{.doNotRunAfter = start - 1min}, 5min, {}, start},
               Row{{.interval = 25min}, 5min, {0, 25, 50}, {}},
               Row{{start + 5min, start + 40min, 15min}, 1min, {5, 20, 35}, start + 40min},
               Row{{{}, start + 20min, 20min}, 5min, {0, 20}, start + 25min},
               Row{{start - 5min, {}, 30min}, 1min, {0, 25, 55}, {}},
               // Turns that come while a job runs do not pile up, and lapse with the window.
               Row{{.interval = 10min}, 25min, {0, 25, 50}, {}},
               Row{{.interval = 10min, .startWindow = 2min}, 25min, {0, 30, 60}, {}},
               Row{{.interval = 20min, .startWindow = 2min}, 21min, {0, 21, 42}, {}});
  const Schedule& s = addSchedule(account, "s", {row.recurrence, lasting(row.jobLength)});
  advance(1h);
  CHECK(jobTimes(s) == row.jobs);
  CHECK(s.ended == row.ended);
}

TEST_CASE_METHOD(Harness, "A schedule is disabled, updated, terminated and deleted") {
  Schedule& s = addSchedule(account, "s", {{.interval = 10min}, lasting(5min)});
  advance(1min);
  setScheduleEnabled(account, s, false);
  updateSchedule(account, s, {s.spec.recurrence, lasting(forever)});
  CHECK(status(*s.currentJob) == "active");
  advance(34min);
  CHECK(s.nextRun == start + 10min);
  setScheduleEnabled(account, s, true);
  advance(1h);
  CHECK(jobTimes(s) == Minutes{0, 35});
  terminateSchedule(account, s);
  advance();
  CHECK(status(account.jobs.at("s:job-2")) == "completed TerminateJobSchedule");
  CHECK_THROWS_WITH(addSchedule(account, "s", {}), "JobScheduleCompleted");
  deleteSchedule(account, s);
  advance();
  CHECK(account.jobs.empty());
  CHECK(history("s") == "active disabled active terminating completed deleting removed");
}

}  // namespace
}  // namespace batchite::scheduler::testing
