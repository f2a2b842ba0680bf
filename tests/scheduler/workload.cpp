#include "tests/scheduler/workload.hpp"

#include "scheduler/account_commands.hpp"
#include "scheduler/faults/faults.hpp"
#include "scheduler/faults/strikes.hpp"
#include "scheduler/jobs/jobs.hpp"
#include "scheduler/jobs/schedules.hpp"
#include "scheduler/pools/autoscaler.hpp"
#include "scheduler/pools/certificates.hpp"
#include "scheduler/pools/nodes.hpp"
#include "scheduler/pools/pools.hpp"
#include "scheduler/pools/resize.hpp"
#include "scheduler/tasks/tasks.hpp"
#include "tests/scheduler/specs.hpp"

namespace batchite::scheduler::testing {
namespace {

constexpr int poolIds = 2;
constexpr int jobIds = 5;
constexpr int taskIds = 12;

}  // namespace

Settings Workload::settings() {
  Settings settings{.rules = scripts(), .seed = random_()};
  if (const int timing = below(3); timing > 0) {
    (timing == 1 ? settings.delays : settings.unobservedDelays) = realisticDelays();
  }
  if (oneIn(4)) settings.delays.nodeStart = 1min;
  settings.maxProcesses = below(3);
  settings.quota.pools = 4;
  if (oneIn(3)) settings.quota = {3, 4, 10, 4, {{"family", pick({8, 12})}}};
  return settings;
}

std::string Workload::commandLine() {
  return pick({"pass", "pass", "fail", "flaky", "long", "instant", "process", "process"});
}

std::string Workload::formula() {
  return std::string(
             pick({"$TargetDedicatedNodes = min(4, $PendingTasks.GetSample(1));",
                   "$TargetLowPriorityNodes = rand() * 4;",
                   "$TargetDedicatedNodes = min(3, $ActiveTasks.GetSample(TimeInterval_Hour));",
                   "$TargetDedicatedNodes = rand() * 4;", "nonsense;"})) +
         "$NodeDeallocationOption = " + std::string(nameOf(deallocation()));
}

Deallocation Workload::deallocation() {
  return static_cast<Deallocation>(below(4));
}

Constraints Workload::constraints() {
  return {pick<Duration>({forever, forever, forever, 5s, 10s, 10min}),
          pick<Duration>({0s, 1min, 1h, 24h}), pick({0, 0, 0, 1, 3, -1})};
}

std::shared_ptr<const SpecialTask> Workload::specialTask(const char* id) {
  return special({id, oneIn(2) ? "pass" : commandLine(), {}, constraints(), !oneIn(4), oneIn(2)});
}

PoolSpec Workload::poolSpec() {
  PoolSpec spec = poolOf(below(4), pick({1, 1, 2, 4}), below(3));
  spec.configuration.pack = oneIn(2);
  spec.configuration.oldestJobFirst = oneIn(3);
  spec.configuration.interNodeCommunication = !oneIn(4);
  if (oneIn(3)) spec.configuration.startTask = specialTask("");
  if (oneIn(8)) spec.configuration.certificates = {"thumbprint"};
  if (oneIn(4)) {
    spec.target = {};
    spec.autoScale = {formula(), 5min};
  }
  return spec;
}

JobSpec Workload::jobSpec(bool scheduled) {
  JobSpec spec{.priority = below(3),
               .maxParallelTasks = pick({-1, -1, -1, 1, 3}),
               .allowPreemption = oneIn(2),
               .maxWallClock = oneIn(8) ? Duration(10min) : forever,
               .usesDependencies = oneIn(2),
               .terminateWhenTasksComplete = oneIn(scheduled ? 2 : 8),
               .performsExitActions = oneIn(3),
               .document = newDocument()};
  if (oneIn(6)) {
    spec.autoPool = {"auto", scheduled && oneIn(2), oneIn(8), poolSpec()};
  } else {
    spec.poolId = idOf("p", poolIds);
  }
  if (oneIn(4)) {
    spec.manager = {taskOf("manager", commandLine()), oneIn(2), oneIn(2), !oneIn(4)};
    spec.manager->task.constraints = constraints();
  }
  if (oneIn(2)) spec.preparation = specialTask("preparation");
  if (spec.preparation && !oneIn(3)) spec.release = specialTask("release");
  return spec;
}

TaskSpec Workload::taskSpec(const Job& job) {
  TaskDetails details{.instances = oneIn(8) ? 2 + below(2) : 1};
  if (oneIn(20)) details.settings.user.name = "nobody";
  if (oneIn(4)) details.settings.outputFiles = {{.onSuccess = true}};
  if (details.instances > 1) {
    details.coordination =
        std::make_shared<const Coordination>(Coordination{commandLine(), details.settings});
  }
  if (job.spec.usesDependencies || oneIn(20)) {
    if (oneIn(3)) details.dependencies.ids = {idOf("", taskIds), idOf("", 3)};
    const int first = below(taskIds);
    if (oneIn(4)) details.dependencies.ranges = {{first, first + below(3)}};
    if (oneIn(2)) details.exitConditions.otherwise.dependencyAction = DependencyAction::satisfy;
  }
  if (job.spec.performsExitActions) {
    details.exitConditions.otherwise.jobAction = static_cast<JobAction>(below(3));
  }
  if (!job.placed.empty() && oneIn(4))
    details.affinityId = job.placed.begin()->second->disk->nodeId;
  TaskSpec spec = taskOf(idOf("", taskIds), commandLine(), std::move(details));
  spec.constraints = constraints();
  spec.slots = pick({1, 1, 1, 1, 2, 3});
  return spec;
}

ScheduleSpec Workload::scheduleSpec() {
  ScheduleSpec spec{.job = jobSpec(true), .document = newDocument()};
  if (oneIn(3)) spec.recurrence.doNotRunUntil = start + below(120) * 1min;
  if (oneIn(3)) spec.recurrence.doNotRunAfter = start + below(300) * 1min;
  if (!oneIn(3)) spec.recurrence.interval = pick<Duration>({20min, 1h});
  if (oneIn(3)) spec.recurrence.startWindow = 1min;
  return spec;
}

FaultSpec Workload::faultSpec() {
  FaultSpec spec{.kind = static_cast<FaultKind>(below(static_cast<int>(FaultKind::latency))),
                 .pool = oneIn(2) ? "*" : idOf("p", poolIds),
                 .delayedBy = pick<Duration>({0s, 0s, 1min}),
                 .length = pick<Duration>({1s, 5min, 20min}),
                 .count = 1 + below(3),
                 .probability = pick({1.0, 0.5}),
                 .restoreAfter = pick<Duration>({0s, 1min, 10min, forever}),
                 .delay = pick<Duration>({1min, 1h}),
                 .cores = below(8)};
  if (strikesNodes(spec.kind) && oneIn(3)) spec.ratePerHour = 20;
  if (strikesNodes(spec.kind) && oneIn(4)) spec.node = "tvmps_[0-7]*";
  return spec;
}

void Workload::onPool(Account& account, Pool& pool) {
  const ResizeOptions options{pick<Duration>({5min, 15min}), deallocation()};
  switch (below(16)) {
    case 0: deletePool(account, pool); break;
    case 1:
    case 2: stopResize(account, pool); break;
    case 3: enableAutoScale(account, pool, formula(), 5min); break;
    case 4: disableAutoScale(account, pool); break;
    case 5: {
      const Node* node = anyOf(pool.nodes);
      const std::string id = node != nullptr ? node->id : "none";
      removeNodes(account, pool, {id, oneIn(4) ? "none" : id}, options);
      break;
    }
    case 6: {
      PoolConfiguration configuration = pool.configuration;
      configuration.startTask = oneIn(2) ? specialTask("") : nullptr;
      configuration.document = newDocument();
      updatePool(account, pool, configuration);
      break;
    }
    case 7: {
      PoolSpec spec = poolSpec();
      spec.configuration = pool.configuration;
      spec.configuration.document = newDocument();
      reshapePool(account, pool, spec, deallocation());
      break;
    }
    case 8:
      requireActive(pool);
      imposeFormula(account, pool, {formula(), 5min});
      break;
    case 9: imposeTarget(account, pool, {below(5), below(3)}, options); break;
    case 10: setMetrics(account, pool, {{autoscale::Metric::cpuPercent, below(3)}}); break;
    default: resizePool(account, pool, {below(5), below(3)}, options);
  }
}

void Workload::onNode(Account& account, Node& node) {
  if (node.state == NodeState::deallocated && oneIn(2)) {
    startNode(account, node);
    return;
  }
  switch (below(10)) {
    case 0: reimageNode(account, node, deallocation()); break;
    case 1: deallocateNode(account, node, deallocation()); break;
    case 2: disableScheduling(account, node, static_cast<Deallocation>(below(3))); break;
    case 3:
    case 4: enableScheduling(account, node); break;
    case 5: addNodeUser(account, node, "user"); break;
    case 6: (oneIn(2) ? deleteNodeUser : updateNodeUser)(account, node, "user"); break;
    case 7: startNode(account, node); break;
    default: rebootNode(account, node, deallocation());
  }
}

void Workload::onJob(Account& account, Job& job) {
  switch (job.live() || oneIn(2) ? below(10) : 0) {
    case 0: deleteJob(account, job, oneIn(3)); break;
    case 1: terminateJob(account, job, "UserTerminate", oneIn(3)); break;
    case 2:
    case 3: disableJob(account, job, static_cast<Deallocation>(below(3))); break;
    case 4:
    case 5: {
      JobSpec spec = job.spec;
      spec.priority = below(3);
      spec.maxParallelTasks = pick({-1, -1, 2});
      spec.allowPreemption = oneIn(2);
      spec.terminateWhenTasksComplete = oneIn(4);
      if (oneIn(2)) {
        spec.autoPool.reset();
        spec.poolId = idOf("p", poolIds);
      }
      spec.document = newDocument();
      updateJob(account, job, spec);
      break;
    }
    case 6: applyBatchAiRules(account, job); break;
    default: enableJob(account, job);
  }
}

void Workload::onTask(Account& account, Task& task) {
  switch (below(4)) {
    case 0: updateTask(account, task, constraints()); break;
    case 1: terminateTask(account, task); break;
    case 2: reactivateTask(account, task); break;
    default: deleteTask(account, task);
  }
}

void Workload::onSchedule(Account& account, Schedule& schedule) {
  switch (below(5)) {
    case 0: updateSchedule(account, schedule, scheduleSpec()); break;
    case 1: terminateSchedule(account, schedule, oneIn(3)); break;
    case 2: deleteSchedule(account, schedule, oneIn(3)); break;
    default: setScheduleEnabled(account, schedule, oneIn(2));
  }
}

void Workload::onCertificate(Account& account) {
  Certificate* certificate = anyOf(account.certificates);
  if (certificate == nullptr || oneIn(4)) {
    addCertificate(account, "thumbprint", "");
  } else {
    (oneIn(2) ? deleteCertificate : cancelCertificateDeletion)(account, *certificate);
  }
}

void Workload::onAccount(Account& account) {
  switch (below(6)) {
    case 0: {
      std::vector<Rule> rules = scripts();
      rules.push_back({.commandLine = idOf("unused", 3)});
      setRules(account, rules);
      break;
    }
    case 1: publishApplication(account, {.id = idOf("a", 2), .versions = {idOf("v", 3)}}); break;
    case 2: removeApplication(account, idOf("a", 2)); break;
    case 3: takeStamp(account); break;
    case 4: takeSerial(account); break;
    default: strikeRequest(account, FaultKind::error, {"Job_Add", "POST", "/jobs"});
  }
}

void Workload::command(Account& account) {
  Pool* pool = anyOf(account.pools);
  Node* node = pool != nullptr ? anyOf(pool->nodes) : nullptr;
  Job* job = anyOf(account.jobs);
  Task* task = job != nullptr ? anyOf(job->tasks) : nullptr;
  Schedule* schedule = anyOf(account.schedules);
  Fault* fault = anyOf(account.faults);
  const int roll = below(100);
  if (roll < 5 || pool == nullptr) {
    addPool(account, idOf("p", poolIds), poolSpec());
  } else if (roll < 13 || job == nullptr) {
    addJob(account, idOf("j", jobIds), jobSpec(false));
  } else if (roll < 21) {
    onPool(account, *pool);
  } else if (roll < 31 && node != nullptr) {
    onNode(account, *node);
  } else if (roll < 43) {
    onJob(account, *job);
  } else if (roll < 51 && task != nullptr) {
    onTask(account, *task);
  } else if (roll < 53) {
    addSchedule(account, oneIn(8) ? "j0" : idOf("s", 2), scheduleSpec());
  } else if (roll < 56 && schedule != nullptr) {
    onSchedule(account, *schedule);
  } else if (roll < 58) {
    onCertificate(account);
  } else if (roll < 61) {
    addFault(account, faultSpec());
  } else if (roll < 63 && fault != nullptr) {
    removeFault(account, *fault);
  } else if (roll < 65) {
    onAccount(account);
  } else {
    addTask(account, *job, taskSpec(*job));
  }
}

}  // namespace batchite::scheduler::testing
