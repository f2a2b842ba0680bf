#include "scheduler/runs/runs.hpp"

#include <algorithm>
#include <cassert>
#include <chrono>
#include <cstddef>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <variant>

#include <fmt/format.h>

#include "scheduler/faults/strikes.hpp"
#include "scheduler/faults/transfer_faults.hpp"
#include "scheduler/notices.hpp"
#include "scheduler/runs/identity_checks.hpp"
#include "scheduler/runs/process_limit.hpp"
#include "scheduler/runs/run_results.hpp"
#include "scheduler/runs/staging.hpp"

namespace batchite::scheduler {
namespace {

using namespace std::chrono_literals;

// Endless retries of a command that takes no time would stop the clock for good.
constexpr int instantAttempts = 100;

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
  if (const Rule* rule = account.settings.rules.firstMatch(subject);
      rule != nullptr || account.settings.simulateTasks) {
    account.notice({notices::commandSimulated,
                    request.job != nullptr ? "job " + request.job->id : "pool " + pool.id,
                    "Commands were simulated, and did not run."});
    return rule != nullptr ? *rule : Rule{};
  }
  if (request.kind != RunKind::start || !runsAsAdmin(request)) return std::nullopt;
  const Settings& settings = account.settings;
  const bool wasToRun = pool.queuedUnder.runsAdminStartTask || settings.runKeptAdminStartTasks;
  if (wasToRun && !settings.simulateAdminStartTasks) return std::nullopt;
  account.notice({notices::startTaskSkipped, "pool " + pool.id,
                  settings.simulateAdminStartTasks
                      ? "The start task did not run, because adminStartTasks is simulate."
                      : "The start task did not run, because adminStartTasks was simulate when it "
                        "was queued."});
  return Rule{.duration = 0s};
}

/// A manager waits for its tasks, and coordination commands for each other, so they are never held.
bool countsTowardsLimit(const RunRequest& request) {
  return request.awaited && request.kind != RunKind::manager &&
         request.kind != RunKind::coordination;
}

Run& openRun(Account& account, RunOwner owner, const Disk& disk) {
  const RunId id = account.nextSerial();
  Run& run = account.runs[id];
  run.id = id;
  run.owner = std::move(owner);
  run.os = disk.os;
  run.exitCodeIfKilled = killedExitCode(disk.os);
  return run;
}

Duration lengthOf(const RunRequest& request, Duration wanted) {
  return request.attempt < instantAttempts ? wanted : std::max<Duration>(wanted, 1s);
}

void simulate(Account& account, Run& run, const RunRequest& request, const Rule& rule,
              Duration delay) {
  const auto attempt = std::min<std::size_t>(request.attempt, rule.exitCodes.size() - 1);
  const Duration duration = lengthOf(request, after(Time(delay), rule.duration).time_since_epoch());
  run.planned = exitedWith(rule.exitCodes[attempt]);
  account.timeline.schedule(run.finish, duration);
}

void runForReal(Account& account, Run& run, DelayedProcess command, Duration maxWallClock) {
  run.real = true;
  ++account.realRuns;
  account.lastRealRun = run.id;
  withholdUploads(run, command.process);
  startOrHoldProcess(account, std::move(command.process), maxWallClock, command.limited);
}

void startProcessAfter(Account& account, Run& run, const RunRequest& request, Location directory,
                       Duration delay) {
  DelayedProcess command{processFor(account, run.id, request, std::move(directory)),
                         countsTowardsLimit(request)};
  if (delay == Duration::zero())
    return runForReal(account, run, std::move(command), request.maxWallClock);
  if (const StartProcess& process = command.process; !process.keepsDirectory()) {
    account.outbox.effects.emplace_back(
        LeaveFiles{process.directory, process.os, nullptr, account.now()});
  }
  run.delayed = std::make_unique<DelayedProcess>(std::move(command));
  run.exitCodeIfKilled.reset();
  account.timeline.scheduleDeadline(run.finish, after(account.now(), delay));
}

}  // namespace

void startDelayedProcess(Account& account, Run& run) {
  const Duration maxWallClock = timeLeft(account, run.limit.due());
  run.limit.cancel();
  runForReal(account, run, std::move(*std::exchange(run.delayed, nullptr)), maxWallClock);
  account.lastRealRun = run.launchedAs = account.nextSerial();
}

RunId startRun(Account& account, const RunRequest& request, RunOwner owner) {
  assert(request.node.online);
  Run& run = openRun(account, std::move(owner), *request.node.disk);
  run.node = &request.node;
  const std::shared_ptr<Disk>& disk = request.node.disk;
  Location directory{disk->name, "startup"};
  if (request.job != nullptr) {
    directory.path = taskDirectory(*request.job, request.taskId);
    if (std::exchange(disk->lastJob, request.job->serial) != request.job->serial)
      request.job->disks.try_emplace(disk->name, disk);
  }

  std::optional<Problem> problem = checkOnNode(request);
  if (!problem) problem = checkIdentitiesOfInputs(account, request);
  run.refusedUploads = checkIdentitiesOfOutputs(account, request);
  const StruckDownloads downloads = problem ? StruckDownloads{} : strikeDownloads(account, request);
  if (!problem) problem = downloads.failure;
  const std::optional<Rule> rule = problem ? std::nullopt : scriptFor(account, request);
  if (!problem && !rule) problem = missingPackage(account, request.settings.packages);
  if (!problem) claimUploads(account, run, request);
  const auto leaveFiles = [&] {
    account.outbox.effects.emplace_back(LeaveFiles{std::move(directory),
                                                   request.node.pool->configuration.os,
                                                   rule ? rule->output : nullptr, account.now()});
  };
  if (problem) {
    leaveFiles();
    run.planned = failedWith(std::move(*problem));
    account.timeline.schedule(run.finish, lengthOf(request, downloads.delay));
  } else if (rule) {
    leaveFiles();
    simulate(account, run, request, *rule, downloads.delay);
  } else {
    if (disk->os == OperatingSystem::windows) run.windowsCommandLine = request.commandLine;
    startProcessAfter(account, run, request, std::move(directory), downloads.delay);
  }
  if (!run.real) limitRun(account, run.id, after(account.now(), request.maxWallClock));
  return run.id;
}

RunId startNodeSetup(Account& account, Node& node) {
  Run& run = openRun(account, &node, *node.disk);
  run.real = true;
  ++account.realRuns;
  account.lastRealRun = run.id;
  StartProcess process{.run = run.id, .directory = {node.disk->name, ""}, .onlySetsUpNode = true};
  describeNode(process, node);
  process.containerImages = node.pool->configuration.containerImages;
  account.outbox.effects.emplace_back(std::move(process));
  return run.id;
}

RunId startIdleRun(Account& account, Task& task) {
  return openRun(account, &task, *task.disk).id;
}

RunOwner closeRun(Account& account, RunId id) {
  auto entry = account.runs.extract(id);
  assert(entry);
  Run& run = entry.mapped();
  if (run.real) --account.realRuns;
  leaveLane(run, id);
  releaseClaims(account, run);
  return std::move(run.owner);
}

RunOwner killRun(Account& account, RunId id) {
  if (account.runs.at(id).real && !isHeld(account, id)) {
    account.outbox.effects.emplace_back(KillProcess{id});
  }
  return closeRun(account, id);
}

std::string describeRun(const Run& run) {
  if (const auto* special = std::get_if<SpecialRun*>(&run.owner)) {
    const SpecialRun& state = **special;
    return fmt::format(
        "the {} task of {}", runKindNames.at(static_cast<std::size_t>(state.kind)),
        state.job != nullptr ? "job " + state.job->id : "pool " + state.disk->poolId);
  }
  if (const auto* node = std::get_if<Node*>(&run.owner)) return "node " + (*node)->id;
  const auto* instance = std::get_if<Instance>(&run.owner);
  const Task& task = instance != nullptr ? *instance->task : *std::get<Task*>(run.owner);
  return fmt::format("task {}/{}", task.job->id, task.spec.id);
}

Duration timeLeft(const Account& account, Time deadline) {
  return deadline == never ? forever : std::max(deadline - account.now(), Duration::zero());
}

void limitRun(Account& account, RunId id, Time deadline) {
  Run& run = account.runs.at(id);
  if (isHeld(account, id)) {
    run.lane->held.at(id).maxWallClock = timeLeft(account, deadline);
  } else {
    account.timeline.scheduleDeadline(run.limit, deadline);
  }
}

bool takeRetry(Execution& execution, const Constraints& constraints, const RunResult& result,
               Time now) {
  if (!result.retriable && !isRetriableTransfer(result.failure.get())) return false;
  if (constraints.maxRetries >= 0 && execution.retries >= constraints.maxRetries) return false;
  ++execution.retries;
  execution.extras.edit().lastRetry = now;
  return true;
}

}  // namespace batchite::scheduler
