#include "scheduler/runs/runs.hpp"

#include "scheduler/pools/nodes.hpp"
#include "scheduler/runs/process_limit.hpp"
#include "scheduler/tasks/lifetime.hpp"
#include "tests/scheduler/harness.hpp"

namespace batchite::scheduler::testing {
namespace {

/// A harness whose commands are processes, which the test ends.
struct ProcessHarness : Harness {
  Pool& linkedPool(int nodes) {
    PoolSpec spec = poolOf(nodes);
    spec.configuration.interNodeCommunication = true;
    return pool(spec);
  }

  static TaskSpec onNodes(int nodes, const std::string& coordination, const std::string& command) {
    return taskOf(
        "wide", command,
        {.instances = nodes,
         .coordination = std::make_shared<const Coordination>(Coordination{coordination})});
  }

  void exit(RunId run, int code = 0) {
    processEnded(account, {.run = run, .outcome = code, .leftProcesses = true});
    advance();
  }

  [[nodiscard]] std::string started() const {
    std::string commands;
    for (const StartProcess& process : effects<StartProcess>()) {
      commands.append(commands.empty() ? "" : " ").append(process.commandLine);
    }
    return commands;
  }

  [[nodiscard]] std::size_t removals(std::string_view path) const {
    return std::ranges::count(effects<RemoveFiles>(), path,
                              [](const RemoveFiles& removal) { return removal.directory.path; });
  }
};

TEST_CASE_METHOD(ProcessHarness, "The primary runs once every node has coordinated") {
  linkedPool(2);
  const Task& wide = task(job(), onNodes(2, "meet", "work"));
  exit(wide.extras->subtasks.at(1).run);
  CHECK(started() == "meet meet");
  exit(wide.extras->subtasks.at(0).run);
  CHECK(started() == "meet meet work");
  CHECK(effects<KillProcess>().empty());
  exit(wide.run);
  CHECK(status(wide) == "success");
  CHECK(effects<KillProcess>().size() == 2);
  advance(wide.spec.constraints.retention);
  CHECK(removals("workitems/j/job-1/wide") == 2);
}

TEST_CASE_METHOD(ProcessHarness, "One failed subtask fails all, and they retry as a unit") {
  linkedPool(3);
  TaskSpec spec = onNodes(3, "meet", "work");
  spec.constraints.maxRetries = 1;
  const Task& wide = task(job(), spec);
  exit(wide.extras->subtasks.at(2).run, 4);
  CHECK(wide.execution.retries == 1);
  exit(wide.extras->subtasks.at(1).run, 5);
  CHECK(started() == "meet meet meet meet meet meet");
  CHECK(wide.execution.exitCode == 5);
  CHECK(wide.extras->subtasks.at(2).exitCode == -9);
}

TEST_CASE_METHOD(ProcessHarness, "One wall-clock limit covers both commands") {
  linkedPool(2);
  TaskSpec spec = onNodes(2, GENERATE("pass", "long"), "work");
  spec.constraints.maxWallClock = 15s;
  const Task& wide = task(job(), spec);
  advance(14s);
  CHECK(status(wide) == "running");
  advance(1s);
  CHECK(status(wide) == "TaskEnded");
}

TEST_CASE_METHOD(ProcessHarness, "A simulated task's coordination takes no time") {
  account.settings.rules = {{.task = "wide", .duration = 5s}};
  linkedPool(2);
  const Task& wide = task(job(), onNodes(2, "meet", "work"));
  advance(5s);
  CHECK(status(wide) == "success");
  CHECK(started().empty());
}

TEST_CASE_METHOD(ProcessHarness, "Commands past the limit wait their turn, off the clock") {
  account.settings.maxProcesses = 1;
  pool(poolOf(4));
  Job& j = job();
  const Task& first = task(j, taskOf("a", "a"));
  Task& dropped = task(j, taskOf("b", "b"));
  TaskSpec timed = taskOf("c", "c");
  timed.constraints.maxWallClock = 10s;
  const Task& last = task(j, timed);
  advance(1h);
  CHECK((status(last) == "running" && isHeld(account, last.run)));
  terminateTask(account, dropped);
  CHECK(effects<KillProcess>().empty());
  exit(first.run);
  CHECK(started() == "a c");
  advance(10s);
  CHECK(status(last) == "TaskEnded");
}

TEST_CASE_METHOD(ProcessHarness, "The limit holds back nothing that a running command waits for") {
  account.settings.maxProcesses = 1;
  PoolSpec spec = poolOf(4);
  spec.configuration.interNodeCommunication = true;
  spec.configuration.startTask = special({.commandLine = "daemon", .waitForSuccess = false});
  pool(spec);
  job({.manager = JobManager{taskOf("m", "manage")}}, "one");
  Job& j = job({.manager = JobManager{taskOf("m", "manage")}}, "two");
  const Task& wide = task(j, onNodes(2, "meet", "work"));
  for (const Subtask& subtask : wide.extras->subtasks) exit(subtask.run);
  CHECK(started() == "daemon daemon daemon daemon manage manage meet meet work");
}

TEST_CASE_METHOD(ProcessHarness, "A task is stopped after 180 days, and keeps its state") {
  Pool& p = pool(poolOf(1));
  Job& j = job();
  Task& running = task(j, taskOf("running", "work"));
  const Task& waiting = task(j, taskOf("waiting"));
  advance(1h);
  const Task& younger = task(j, taskOf("younger"));
  advance(taskLifetime - 1h - 1s);
  CHECK(effects<KillProcess>().empty());
  advance(1s);
  CHECK(effects<KillProcess>().size() == 1);
  CHECK(status(running) == "running");

  rebootNode(account, firstNode(p), Deallocation::requeue);
  advance(1min);
  CHECK(started() == "work");
  CHECK((status(running) == "active" && status(waiting) == "active"));
  CHECK(status(younger) == "success");
  terminateTask(account, running);
  CHECK(status(running) == "TaskEnded");
}

TEST_CASE_METHOD(ProcessHarness, "Preparation and release files go after their retention time") {
  pool(poolOf(1));
  Job& j = job({.preparation = special({"up", "instant", {}, {.retention = 1h}}),
                .release = special({"down", "instant", {}, {.retention = 3h}})});
  task(j, taskOf("t", "instant"));
  terminateJob(account, j, "done");
  advance(1h - 1s);
  CHECK(removals("workitems/j/job-1/up") == 0);
  advance(1s);
  CHECK(removals("workitems/j/job-1/up") == 1);
  CHECK(removals("workitems/j/job-1/down") == 0);
  advance(2h);
  CHECK(removals("workitems/j/job-1/down") == 1);
}

}  // namespace
}  // namespace batchite::scheduler::testing
