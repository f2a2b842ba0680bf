#include <numeric>
#include <random>

#include "scheduler/pools/nodes.hpp"
#include "scheduler/runs/runs.hpp"
#include "scheduler/tasks/exit_conditions.hpp"
#include "tests/scheduler/harness.hpp"

namespace batchite::scheduler::testing {
namespace {

TaskSpec needing(int slots, std::string id) {
  TaskSpec spec = taskOf(std::move(id));
  spec.slots = slots;
  return spec;
}

TaskSpec limited(const std::string& commandLine, Constraints constraints) {
  TaskSpec spec = taskOf("t", commandLine);
  spec.constraints = constraints;
  return spec;
}

TaskSpec dependent(std::string id, Dependencies dependencies) {
  return taskOf(std::move(id), "pass", {.dependencies = std::move(dependencies)});
}

PoolSpec communicating(int nodes) {
  PoolSpec spec = poolOf(nodes);
  spec.configuration.interNodeCommunication = true;
  return spec;
}

// Placement

TEST_CASE_METHOD(Harness, "Spread evens tasks over nodes, and pack fills one first") {
  PoolSpec spec = poolOf(3, 4);
  spec.configuration.pack = GENERATE(true, false);
  const Pool& p = pool(spec);
  Job& j = job();
  for (const char* id : {"a", "b", "c", "d", "e"}) task(j, taskOf(id));
  std::multiset<int> used;
  for (const auto& [id, node] : p.nodes) used.insert(node.usedSlots);
  CHECK(used == (spec.configuration.pack ? std::multiset{0, 1, 4} : std::multiset{1, 2, 2}));
}

TEST_CASE_METHOD(Harness, "Small tasks overtake one that does not fit") {
  pool(poolOf(1, 4));
  Job& j = job();
  const Task& tooBig = task(j, needing(5, "tooBig"));
  task(j, needing(3, "first"));
  const Task& second = task(j, needing(3, "second"));
  CHECK(status(task(job({}, "later"), needing(1, "small"))) == "running");
  CHECK(j.slotCounts == TaskCounts{.active = 8, .running = 3});
  advance(1h);
  CHECK(second.execution.start == start + 10s);
  CHECK(status(tooBig) == "active");
}

TEST_CASE_METHOD(Harness, "Affinity is a preference") {
  pool(poolOf(2, 2));
  Job& j = job();
  const std::string node = task(j, taskOf("a")).disk->nodeId;
  CHECK(task(j, taskOf("b", "pass", {.affinityId = "TVM:" + node})).disk->nodeId == node);
  CHECK(task(j, taskOf("c", "pass", {.affinityId = "TVM:" + node})).disk->nodeId != node);
  CHECK(status(task(j, taskOf("d", "pass", {.affinityId = "gone"}))) == "running");
}

TEST_CASE_METHOD(Harness, "Priority orders waiting jobs, and displaces only those that allow it") {
  const bool allowed = GENERATE(true, false);
  pool(poolOf(1)).configuration.oldestJobFirst = true;
  const Task& low = task(job({.allowPreemption = allowed}, "low"), taskOf("t"));
  const Task& equal = task(job({}, "equal"), taskOf("t"));
  CHECK(status(low) == "running");
  const Task& high = task(job({.priority = 1}, "high"), taskOf("t"));
  advance(1min);
  CHECK(low.requeues == (allowed ? 1 : 0));
  CHECK(high.execution.start == (allowed ? start : start + 10s));
  CHECK(equal.execution.start == start + 20s);
}

TEST_CASE_METHOD(Harness, "A job runs no more tasks at once than its limit, which can change") {
  pool(poolOf(4));
  Job& j = job({.maxParallelTasks = 2});
  for (const char* id : {"a", "b", "c", "d"}) task(j, taskOf(id));
  CHECK(j.counts.running == 2);
  updateJob(account, j, {.poolId = "p", .maxParallelTasks = 3});
  advance();
  CHECK(j.counts.running == 3);
}

TEST_CASE_METHOD(Harness, "A task on several nodes takes them together, and is not starved") {
  Pool& p = pool(communicating(3));
  p.configuration.oldestJobFirst = true;
  Job& j = job();
  task(j, taskOf("before"));
  const Task& wide = task(j, taskOf("wide", "process", {.instances = 3}));
  const Task& rival = task(job({}, "rival"), taskOf("rival", "pass", {.instances = 2}));
  const Task& behind = task(j, taskOf("behind"));
  CHECK(p.usedSlots == 1);
  advance(10s);
  CHECK(p.usedSlots == 3);
  REQUIRE(effects<StartProcess>().size() == 1);
  CHECK(effects<StartProcess>()[0].directory.disk == wide.disk->name);
  processEnded(account, {wide.run, 0});
  advance();
  CHECK(status(rival) == "running");
  CHECK(status(behind) == "running");
}

TEST_CASE_METHOD(Harness, "A task on several nodes that cannot have them holds nothing up") {
  SECTION("too few nodes") {
    pool(communicating(2));
  }
  SECTION("no communication") {
    pool(poolOf(3));
  }
  SECTION("a manager keeps one") {
    pool(communicating(3));
    job({.manager = JobManager{taskOf("manager", "long")}}, "managed");
  }
  Job& j = job();
  const Task& wide = task(j, taskOf("wide", "pass", {.instances = 3}));
  CHECK(status(task(j, taskOf("behind"))) == "running");
  CHECK(status(wide) == "active");
}

TEST_CASE_METHOD(Harness, "A task on several nodes is requeued if any of them goes") {
  pool(communicating(2));
  const Task& wide = task(job(), taskOf("wide", "long", {.instances = 2}));
  const std::vector<Node*> nodes = wide.nodes();
  rebootNode(account, *nodes.at(1), Deallocation::requeue);
  CHECK(status(*nodes[0]) == "idle");
  advance();
  CHECK(history("wide") == "active running active running");
}

// Attempts

TEST_CASE_METHOD(Harness, "An exit code other than 0 is retried up to the limit") {
  const auto [limit, retries, exitCode] =
      GENERATE(std::tuple(0, 0, 1), std::tuple(1, 1, 2), std::tuple(5, 2, 0), std::tuple(-1, 2, 0));
  pool(poolOf(1));
  const Task& t = task(job(), limited("flaky", {.maxRetries = limit}));
  const Time modified = t.modified;
  advance(1h);
  CHECK(t.execution.retries == retries);
  CHECK(t.execution.exitCode == exitCode);
  CHECK(t.execution.start == start + retries * 10s);
  CHECK(t.wallClock == (retries + 1) * 10s);
  CHECK(t.modified == modified);
}

TEST_CASE_METHOD(Harness, "Endless retries that take no time do not stop the clock") {
  account.settings.rules = {{.duration = 0s, .exitCodes = {1}}};
  pool(poolOf(1));
  const Task& t = task(job(), limited("any", {.maxRetries = -1}));
  advance(1min);
  CHECK(t.execution.retries == 160);
}

TEST_CASE_METHOD(Harness, "A task that cannot be launched fails with no exit code or retry") {
  pool(poolOf(1));
  const Task& t = task(job(), limited("process", {.maxRetries = 3}));
  processEnded(account, {t.run, LaunchFault::programNotFound});
  CHECK(status(t) == "CommandProgramNotFound");
  CHECK(!t.execution.exitCode);
  CHECK(status(task(*t.job, taskOf("u", "pass", {.settings = {.user = {"nobody"}}}))) ==
        "TaskSchedulingConstraintFailed");
  CHECK(status(task(*t.job,
                    taskOf("c", "pass",
                           {.settings = {.container = std::make_shared<ContainerSettings>()}}))) ==
        "ContainerPoolNotSupported");
}

TEST_CASE_METHOD(Harness, "Windows quotes the command line whose program it cannot find") {
  PoolSpec spec = poolOf(1);
  spec.configuration.os = OperatingSystem::windows;
  pool(spec);
  const Task& t = task(job(), taskOf("t", "call setup.bat"));
  processEnded(account, {t.run, LaunchFault::programNotFound});
  CHECK(t.execution.failure->details ==
        NameValues{{"CommandLine", "call setup.bat"},
                   {"Message", "The system cannot find the file specified."}});
}

TEST_CASE_METHOD(Harness, "A wall-clock limit kills the process, with no retry") {
  pool(poolOf(1));
  Task& t = task(job(), limited("process", {.maxWallClock = 1min, .maxRetries = 3}));
  const RunId run = t.run;
  advance(30s);
  updateTask(account, t, {.maxWallClock = 2min, .maxRetries = 3});
  advance(1h);
  CHECK(effects<KillProcess>().at(0).run == run);
  processEnded(account, {run, 0});
  CHECK(status(t) == "TaskEnded");
  CHECK(t.execution.exitCode == -9);
  CHECK(t.execution.end == start + 2min);
}

TEST_CASE_METHOD(Harness, "Files are there from a task's start to the end of its retention") {
  const Task& t = task(job(), limited("pass", {.retention = 1h}));
  CHECK_THROWS_WITH(taskFiles(t), "OperationInvalidForCurrentState");
  pool(poolOf(1));
  advance(1h + 9s);
  const Location files = taskFiles(t);
  CHECK(effects<RemoveFiles>().empty());
  advance(1s);
  CHECK(effects<RemoveFiles>().at(0).directory.path == files.path);
  CHECK_THROWS_WITH(taskFiles(t), "TaskFilesCleanedup");
}

TEST_CASE_METHOD(Harness, "A task is terminated, reactivated and deleted") {
  const Pool& p = pool(poolOf(1));
  Task& t = task(job(), taskOf("t"));
  CHECK_THROWS_WITH(task(*t.job, taskOf("T")), "TaskExists");
  CHECK_THROWS_WITH(reactivateTask(account, t), "TaskNotCompleted");
  terminateTask(account, t);
  CHECK_THROWS_WITH(terminateTask(account, t), "TaskCompleted");
  reactivateTask(account, t);
  CHECK(!t.execution.exitCode);
  advance(10s);
  CHECK_THROWS_WITH(reactivateTask(account, t), "TaskSucceeded");
  deleteTask(account, task(*t.job, taskOf("u", "process")));
  CHECK(effects<KillProcess>().size() == 1);
  CHECK(p.usedSlots == 0);
}

TEST_CASE_METHOD(Harness, "A process gets its job's variables and then its own") {
  pool(poolOf(1));
  task(job({.environment = {{"A", "job"}}}),
       taskOf("t", "process", {.settings = {.environment = {{"A", "task"}}}}));
  const StartProcess process = effects<StartProcess>().at(0);
  CHECK(process.userVariables == NameValues{{"A", "job"}, {"A", "task"}});
  CHECK(std::ranges::count(process.serviceVariables, NameValue{"AZ_BATCH_TASK_ID", "t"}) == 1);
}

TEST_CASE("The first rule that matches in every part is followed") {
  const Rules rules{{.job = "render-*", .task = "frame-[0-4]"},
                    {.commandLine = R"(*C:\Tools*)"},
                    {.pool = "gpu?", .kind = RunKind::start},
                    {.task = "frame-7"},
                    {.task = "frame-*"},
                    {.task = "frame-70"}};
  const auto matched = [&](const RuleSubject& subject) {
    const Rule* rule = rules.firstMatch(subject);
    return rule != nullptr ? rule - rules.all().data() : -1;
  };
  CHECK(matched({RunKind::task, "p", "RENDER-1", "Frame-3", R"(C:\Tools)"}) == 0);
  CHECK(matched({RunKind::task, "p", "render-1", "frame-7", R"(/a C:\Tools\b)"}) == 1);
  CHECK(matched({RunKind::task, "gpu1", "j", "t", R"(c:\tools)"}) == -1);
  CHECK(matched({RunKind::start, "gpu1", "", "", ""}) == 2);
  CHECK(matched({RunKind::task, "p", "j", "FRAME-7", ""}) == 3);
  CHECK(matched({RunKind::task, "p", "j", "frame-70", ""}) == 4);
}

TEST_CASE_METHOD(Harness, "A range is met when its last task is, whatever the order") {
  constexpr int numbers = 70;
  std::mt19937 random(GENERATE(1, 2, 3));
  const auto anyNumber = [&] { return static_cast<int>(random() % numbers) - numbers / 2; };
  pool(poolOf(1));
  Job& j = job({.usesDependencies = true});
  std::vector<std::pair<const Task*, Range>> dependents;
  for (int number = 0; number < 50; ++number) {
    const auto [first, last] = std::minmax({anyNumber(), anyNumber()});
    TaskSpec spec = taskOf("r" + std::to_string(number), "instant",
                           {.dependencies = {.ranges = {{first, last}}}});
    dependents.emplace_back(&task(j, spec), Range{first, last});
  }
  std::vector<int> left(numbers);
  std::iota(left.begin(), left.end(), -numbers / 2);
  std::ranges::shuffle(left, random);
  while (!left.empty()) {
    task(j, taskOf(std::to_string(left.back()), "instant"));
    left.pop_back();
    REQUIRE(std::ranges::all_of(dependents, [&](const auto& dependent) {
      const auto holds = [&](int n) {
        return dependent.second.first <= n && n <= dependent.second.last;
      };
      return (dependent.first->wait == Wait::dependency) == std::ranges::any_of(left, holds);
    }));
  }
}

// Exit conditions

TEST_CASE("The first exit condition that fits decides") {
  using enum JobAction;
  using enum DependencyAction;
  const ExitConditions all{{{{0, 0}, {disable, {}}}, {{5, 9}, {{}, satisfy}}},
                           ExitOptions{disable, satisfy},
                           ExitOptions{disable, block},
                           {none, satisfy}};
  const ExitConditions upload{.fileUploadError = all.fileUploadError, .otherwise = all.otherwise};
  const ExitConditions onlyDefault{.otherwise = {disable, satisfy}};
  struct Row {
    ExitConditions conditions;
    std::optional<int> exitCode;
    std::string failure;
    JobAction job;
    DependencyAction dependents;
  };
  const std::vector<Row> rows{{{}, 0, "", none, satisfy},
                              {{}, 1, "FailureExitCode", terminate, block},
                              {{}, {}, "CommandLaunchFailed", terminate, block},
                              {onlyDefault, 0, "", none, satisfy},
                              {onlyDefault, {}, "CommandLaunchFailed", disable, satisfy},
                              {onlyDefault, 0, "FileUploadMiscError", disable, satisfy},
                              {upload, 0, "FileUploadMiscError", disable, block},
                              {all, 0, "", disable, satisfy},
                              {all, 5, "FailureExitCode", terminate, satisfy},
                              {all, 9, "FileUploadMiscError", terminate, satisfy},
                              {all, 10, "FailureExitCode", none, satisfy},
                              {all, {}, "CommandLaunchFailed", disable, satisfy},
                              {all, {}, "TaskEnded", none, satisfy},
                              {all, 5, "TaskEnded", none, satisfy}};
  for (const Row& row : rows) {
    INFO("row " << &row - rows.data());
    Execution execution{.exitCode = row.exitCode};
    if (!row.failure.empty()) execution.failure = std::make_shared<Problem>(Problem{row.failure});
    const ExitActions actions = exitActions(row.conditions, execution);
    CHECK(actions.job == row.job);
    CHECK(actions.dependents == row.dependents);
  }
}

TEST_CASE_METHOD(Harness, "A job action follows the last attempt") {
  const auto [action, ofJob, ofOther] =
      GENERATE(std::tuple(JobAction::none, "active", "running"),
               std::tuple(JobAction::disable, "disabled", "active"),
               std::tuple(JobAction::terminate, "completed TaskFailed", "TaskEnded"));
  pool(poolOf(2));
  Job& j = job({.performsExitActions = true});
  const Task& other = task(j, taskOf("other", "long"));
  TaskSpec spec = taskOf("t", "fail", {.exitConditions = {.otherwise = {action}}});
  spec.constraints.maxRetries = 1;
  task(j, spec);
  advance(19s);
  CHECK(status(j) == "active");
  advance(1s);
  CHECK(status(j) == ofJob);
  CHECK(status(other) == ofOther);
}

TEST_CASE_METHOD(Harness, "Tasks terminated together all end before any exit condition applies") {
  Node& node = firstNode(pool(poolOf(1, 2)));
  Job& j = job({.performsExitActions = true});
  for (const char* id : {"a", "b"}) {
    task(j, taskOf(id, "long", {.exitConditions = {.otherwise = {JobAction::disable}}}));
  }
  reimageNode(account, node, Deallocation::terminate);
  advance();
  CHECK(j.counts == TaskCounts{.failed = 2});
  CHECK(status(j) == "disabled");
}

TEST_CASE_METHOD(Harness, "Job actions and dependencies need a job that uses them") {
  Job& j = job();
  CHECK_THROWS_WITH(
      task(j, taskOf("t", "", {.exitConditions = {.otherwise = {JobAction::disable}}})),
      "InvalidPropertyValue");
  CHECK_THROWS_WITH(task(j, dependent("t", {{"a"}})), "UnsupportedProperty");
  CHECK(j.tasks.empty());
}

// Dependencies

TEST_CASE_METHOD(Harness, "A task waits for every id and every number of its ranges") {
  pool(poolOf(1));
  Job& j = job({.usesDependencies = true});
  const Task& child = task(j, dependent("child", {{"Parent"}, {{1, 3}, {7, 7}}}));
  const Task& huge = task(j, dependent("huge", {{}, {{1, std::numeric_limits<int>::max()}}}));
  std::vector<std::string> parents{"002", "1", "3", "7", "PARENT"};
  for (int turns = GENERATE(range(0, 120)); turns > 0; --turns) {
    std::ranges::next_permutation(parents);
  }
  for (const std::string& id : parents) {
    REQUIRE(status(child) == "active");
    task(j, taskOf(id, "instant"));
  }
  CHECK(status(child) == "running");
  CHECK(huge.wait == Wait::dependency);
}

TEST_CASE_METHOD(Harness,
                 "A job remembers that an id succeeded, even if it is deleted and added again") {
  pool(poolOf(4));
  Job& j = job({.usesDependencies = true});
  for (const char* id : {"2", "3", "4"}) task(j, taskOf(id, "instant"));
  deleteTask(account, j.tasks.at("3"));
  task(j, taskOf("3", "process"));
  CHECK(status(task(j, dependent("byId", {{"3"}, {}}))) == "running");
  CHECK(status(task(j, dependent("byRange", {{}, {{2, 4}}}))) == "running");
}

TEST_CASE_METHOD(Harness, "Terminating a task fires its job's action only if it has started") {
  pool(poolOf(1));
  Job& j = job({.performsExitActions = true});
  Task& running = task(j, taskOf("running", "long"));
  terminateTask(account, task(j, taskOf("waiting")));
  CHECK(status(j) == "active");
  terminateTask(account, running);
  CHECK(status(j) == "terminating TaskFailed");
}

TEST_CASE_METHOD(Harness, "A task that is ended on Windows has its exit code, on every node") {
  PoolSpec spec = poolOf(2);
  spec.configuration.os = OperatingSystem::windows;
  spec.configuration.interNodeCommunication = true;
  pool(spec);
  const auto coordination = std::make_shared<const Coordination>(Coordination{"process"});
  Task& wide = task(job(), taskOf("t", "process", {.instances = 2, .coordination = coordination}));
  CHECK(wide.nodes().at(0)->recentTasks.at(0).subtask == 0);
  CHECK(wide.nodes().at(1)->recentTasks.at(0).subtask == 1);
  terminateTask(account, wide);
  CHECK(wide.execution.exitCode == -1073741510);
  CHECK(wide.extras->subtasks.at(1).exitCode == -1073741510);
}

TEST_CASE_METHOD(Harness, "A failed parent blocks until it is reactivated, unless it satisfies") {
  pool(poolOf(4));
  Job& j = job({.usesDependencies = true});
  Task& parent = task(j, taskOf("parent", "flaky"));
  task(j, taskOf("lenient", "fail",
                 {.exitConditions = {.otherwise = {{}, DependencyAction::satisfy}}}));
  const Task& blocked = task(j, dependent("blocked", {{"parent"}}));
  const Task& released = task(j, dependent("released", {{"lenient"}}));
  for (int attempt = 0; attempt < 2; ++attempt) {
    advance(1h);
    CHECK(status(blocked) == "active");
    reactivateTask(account, parent);
  }
  advance(1h);
  CHECK(status(released) == "success");
  CHECK(status(blocked) == "success");
  deleteTask(account, parent);
  CHECK(status(task(j, dependent("late", {{"parent"}}))) == "running");
}

}  // namespace
}  // namespace batchite::scheduler::testing
