#include "scheduler/runs/runs.hpp"

#include <algorithm>
#include <utility>

#include "scheduler/faults/faults.hpp"
#include "scheduler/runs/process_limit.hpp"
#include "scheduler/runs/run_results.hpp"
#include "scheduler/runs/staging.hpp"
#include "scheduler/tasks/multi_instance.hpp"

namespace batchite::scheduler {
namespace {

using namespace std::chrono_literals;

// Endless retries of a command that takes no time would stop the clock for good.
constexpr int instantAttempts = 100;

const User* findPoolUser(const PoolConfiguration& pool, const std::string& name) {
  const auto found = std::ranges::find_if(
      pool.users, [&](const User& user) { return equalNoCase(user.name, name); });
  return found == pool.users.end() ? nullptr : &*found;
}

/// What Azure accepts when the task is added, and finds wrong only on the node.
std::optional<Problem> checkOnNode(const RunRequest& request) {
  const PoolConfiguration& pool = request.node.pool->configuration;
  const CommandSettings& settings = request.settings;
  if (!settings.user.name.empty() && findPoolUser(pool, settings.user.name) == nullptr) {
    return Problem{"TaskSchedulingConstraintFailed",
                   "The task could not be scheduled due to a constraint",
                   {{"Reason", "The user used to run the task is not found"}}};
  }
  if (settings.container && !pool.containers) {
    return Problem{"ContainerPoolNotSupported",
                   "The compute node does not support container feature",
                   {{"Message", "The pool has no containerConfiguration"}}};
  }
  const bool needsContainer = request.kind == RunKind::task || request.kind == RunKind::manager ||
                              request.kind == RunKind::coordination;
  if (pool.containers && needsContainer && !settings.container) {
    return Problem{
        "ContainerInvalidSettings",
        "At least one value of specified task container settings is invalid",
        {{"ContainerSettings", "None"},
         {"Message", "Container-enabled compute node requires task container settings"}}};
  }
  return std::nullopt;
}

bool runsAsAdmin(const RunRequest& request) {
  const User& user = request.settings.user;
  return user.name.empty() ? user.admin
                           : findPoolUser(request.node.pool->configuration, user.name)->admin;
}

/// The rule to follow instead of running the command, if any.
std::optional<Rule> scriptFor(Account& account, const RunRequest& request) {
  const Pool& pool = *request.node.pool;
  const std::string_view jobId = request.job != nullptr ? request.job->id : std::string_view();
  const RuleSubject subject{request.kind, pool.id, jobId, request.taskId, request.commandLine};
  if (request.kind == RunKind::start) {
    if (const FaultSpec* fault = strikePool(account, FaultKind::failStartTask, pool)) {
      return Rule{.duration = 0s, .exitCodes = {fault->exitCode}};
    }
  }
  if (const Rule* rule = firstMatch(account.settings.rules, subject)) return *rule;
  if (account.settings.simulateTasks) return Rule{};
  if (request.kind == RunKind::start && runsAsAdmin(request) &&
      !account.settings.runAdminStartTasks) {
    account.outbox.warnings.push_back(
        "the start task of pool " + pool.id +
        R"( asks for admin rights, so it is simulated; set "adminStartTasks": "run" to run it, )"
        "with your own rights");
    return Rule{.duration = 0s};
  }
  return std::nullopt;
}

NameValues serviceVariables(const RunRequest& request) {
  const User& user = request.settings.user;
  NameValues variables{
      {"AZ_BATCH_POOL_ID", request.node.pool->id},
      {"AZ_BATCH_NODE_ID", request.node.id},
      {"AZ_BATCH_NODE_IS_DEDICATED", request.node.tier == Tier::dedicated ? "true" : "false"},
      {"AZ_BATCH_TASK_RESERVED_EPHEMERAL_DISK_SPACE_BYTES", "1000000"},
      {"AZ_BATCH_TASK_USER", user.name.empty() ? "_azbatch" : user.name},
      {"AZ_BATCH_TASK_USER_IDENTITY", std::string(user.taskScope ? "Task" : "Pool") +
                                          (runsAsAdmin(request) ? "Admin" : "NonAdmin")}};
  if (request.job != nullptr) {
    variables.push_back({"AZ_BATCH_JOB_ID", request.job->id});
    variables.push_back({"AZ_BATCH_TASK_ID", std::string(request.taskId)});
  }
  if (request.ensemble) addEnsembleVariables(variables, *request.ensemble, request.node);
  return variables;
}

StartProcess processFor(const Account& account, RunId id, const RunRequest& request,
                        Location directory) {
  StartProcess process{.run = id,
                       .kind = request.kind,
                       .os = request.node.pool->configuration.os,
                       .directory = std::move(directory),
                       .commandLine = request.commandLine,
                       .serviceVariables = serviceVariables(request),
                       .resourceFiles = request.settings.resourceFiles,
                       .outputFiles = request.settings.outputFiles,
                       .packages = request.node.packages,
                       .mounts = request.node.pool->configuration.mounts};
  for (Package& package : findPackages(account, request.settings.packages)) {
    process.packages.push_back(std::move(package));
  }
  process.node = addressOf(request.node);
  process.container = request.settings.container;
  process.ensemble = request.ensemble;
  if (const Job* job = request.job) {
    process.userVariables = job->spec.environment;
    if (request.settings.getsToken) process.tokenForJob = job->id;
    if (job->spec.preparation && request.kind != RunKind::preparation) {
      process.preparationPath = taskDirectory(*job, job->spec.preparation->id);
    }
  }
  const NameValues& own = request.settings.environment;
  process.userVariables.insert(process.userVariables.end(), own.begin(), own.end());
  return process;
}

/// A manager waits for its tasks, and coordination commands for each other, so they are never held.
bool countsTowardsLimit(const RunRequest& request) {
  return request.awaited && request.kind != RunKind::manager &&
         request.kind != RunKind::coordination;
}

/// Forgets the run, and gives back what was to follow it.
std::function<void(RunResult)> takeRun(Account& account, RunId id) {
  auto run = account.runs.extract(id);
  if (run.mapped().real) --account.realRuns;
  leaveLane(run.mapped(), id);
  return std::move(run.mapped().onEnd);
}

void simulate(Account& account, RunId id, const RunRequest& request, const Rule& rule) {
  const auto attempt = std::min<std::size_t>(request.attempt, rule.exitCodes.size() - 1);
  const Duration duration =
      request.attempt < instantAttempts ? rule.duration : std::max<Duration>(rule.duration, 1s);
  const auto finish = [&account, id, exitCode = rule.exitCodes[attempt]] {
    takeRun(account, id)(exitedWith(exitCode));
  };
  Timer& timer = account.runs.at(id).finish;
  // A start task is part of the wait for a node; any other run lasts as long as the user said.
  if (request.kind == RunKind::start) {
    account.timeline.schedule(timer, duration, finish);
  } else {
    account.timeline.scheduleDeadline(timer, after(account.now(), duration), finish);
  }
}

}  // namespace

std::string taskDirectory(const Job& job, std::string_view taskId) {
  return job.directory + '/' + std::string(taskId);
}

RunId startRun(Account& account, const RunRequest& request, std::function<void(RunResult)> onEnd) {
  const RunId id = account.nextSerial();
  Run& run = account.runs[id];
  run.onEnd = std::move(onEnd);

  const std::shared_ptr<Disk>& disk = request.node.disk;
  Location directory{disk->name, "startup"};
  if (request.job != nullptr) {
    directory.path = taskDirectory(*request.job, request.taskId);
    request.job->disks.try_emplace(disk->name, disk);
  }

  std::optional<Problem> problem = checkOnNode(request);
  const std::optional<Rule> rule = problem ? std::nullopt : scriptFor(account, request);
  if (!problem && !rule) problem = missingPackage(account, request.settings.packages);
  if (problem || rule) {
    account.outbox.effects.emplace_back(LeaveFiles{directory, request.node.pool->configuration.os,
                                                   rule ? rule->output : nullptr, account.now()});
  }
  if (problem) {
    account.timeline.schedule(run.finish, 0s, [&account, id, result = failedWith(*problem)] {
      takeRun(account, id)(result);
    });
  } else if (rule) {
    simulate(account, id, request, *rule);
  } else {
    run.real = true;
    if (disk->os == OperatingSystem::windows) run.windowsCommandLine = request.commandLine;
    ++account.realRuns;
    startOrHoldProcess(account, processFor(account, id, request, std::move(directory)),
                       request.maxWallClock, countsTowardsLimit(request));
    if (request.kind == RunKind::start || request.kind == RunKind::preparation) {
      run.onEnd = [id, &node = request.node, onEnd = std::move(run.onEnd)](RunResult result) {
        if (result.leftProcesses) node.backgroundRuns.push_back(id);
        onEnd(std::move(result));
      };
    }
  }
  if (!run.real) limitRun(account, id, after(account.now(), request.maxWallClock));
  return id;
}

RunId startNodeSetup(Account& account, const Node& node, std::function<void(RunResult)> onEnd) {
  const RunId id = account.nextSerial();
  Run& run = account.runs[id];
  run.real = true;
  run.onEnd = std::move(onEnd);
  ++account.realRuns;
  account.outbox.effects.emplace_back(StartProcess{.run = id,
                                                   .directory = {node.disk->name, ""},
                                                   .packages = node.packages,
                                                   .mounts = node.pool->configuration.mounts,
                                                   .onlySetsUpNode = true});
  return id;
}

RunId startIdleRun(Account& account, std::function<void(RunResult)> onEnd) {
  const RunId id = account.nextSerial();
  account.runs[id].onEnd = std::move(onEnd);
  return id;
}

void endIdleRun(Account& account, RunId id, RunResult result) {
  takeRun(account, id)(std::move(result));
}

void killRun(Account& account, RunId id) {
  if (account.runs.at(id).real && !isHeld(account, id)) {
    account.outbox.effects.emplace_back(KillProcess{id});
  }
  takeRun(account, id);
}

Duration timeLeft(const Account& account, Time deadline) {
  return deadline == never ? forever : std::max(deadline - account.now(), Duration::zero());
}

void limitRun(Account& account, RunId id, Time deadline) {
  if (isHeld(account, id)) {
    account.runs.at(id).lane->held.at(id).maxWallClock = timeLeft(account, deadline);
    return;
  }
  account.timeline.scheduleDeadline(account.runs.at(id).limit, deadline, [&account, id] {
    RunResult result = failedWith(
        {"TaskEnded",
         endedByUser()->message,
         {{"Message", "The maximum execution time configured on the task was exceeded"}}});
    result.exitCode = account.runs.at(id).exitCodeIfKilled;
    const auto onEnd = std::move(account.runs.at(id).onEnd);
    killRun(account, id);
    onEnd(std::move(result));
  });
}

void processEnded(Account& account, const ProcessEnded& ended) {
  const auto run = account.runs.find(ended.run);
  if (run == account.runs.end()) return;
  const int* exitCode = std::get_if<int>(&ended.outcome);
  RunResult result = exitCode != nullptr
                         ? exitedWith(*exitCode)
                         : failedWith(launchProblem(
                               run->second, std::get<LaunchFault>(ended.outcome), ended.reason));
  if (ended.transferFailure) {
    result.failure = std::make_shared<const Problem>(transferProblem(*ended.transferFailure));
  }
  result.use = ended.use;
  result.leftProcesses = ended.leftProcesses;
  if (!ended.containerId.empty()) {
    result.containerId = std::make_shared<const std::string>(ended.containerId);
  }
  takeRun(account, ended.run)(std::move(result));
}

void processProgressed(Account& account, const ProcessProgress& progress) {
  const auto run = account.runs.find(progress.run);
  if (run == account.runs.end()) return;
  run->second.exitCodeIfKilled = progress.exitCode.value_or(killedExitCode);
}

bool takeRetry(Execution& execution, const Constraints& constraints, const RunResult& result,
               Time now) {
  if (!result.retriable) return false;
  if (constraints.maxRetries >= 0 && execution.retries >= constraints.maxRetries) return false;
  ++execution.retries;
  execution.lastRetry = now;
  return true;
}

}  // namespace batchite::scheduler
