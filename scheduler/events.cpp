#include "scheduler/events.hpp"

#include <algorithm>
#include <cstddef>
#include <memory>
#include <string>
#include <utility>
#include <variant>
#include <vector>

#include "scheduler/faults/faults.hpp"
#include "scheduler/faults/strikes.hpp"
#include "scheduler/faults/transfer_faults.hpp"
#include "scheduler/jobs/jobs.hpp"
#include "scheduler/jobs/preparation.hpp"
#include "scheduler/jobs/schedules.hpp"
#include "scheduler/pools/autoscaler.hpp"
#include "scheduler/pools/certificates.hpp"
#include "scheduler/pools/metrics.hpp"
#include "scheduler/pools/node_states.hpp"
#include "scheduler/pools/node_transitions.hpp"
#include "scheduler/pools/pools.hpp"
#include "scheduler/pools/resize.hpp"
#include "scheduler/prefetch.hpp"
#include "scheduler/runs/identity_checks.hpp"
#include "scheduler/runs/process_limit.hpp"
#include "scheduler/runs/run_results.hpp"
#include "scheduler/runs/runs.hpp"
#include "scheduler/runs/special_tasks.hpp"
#include "scheduler/tasks/attempts.hpp"
#include "scheduler/tasks/lifetime.hpp"
#include "scheduler/tasks/multi_instance.hpp"
#include "scheduler/tasks/placement.hpp"

namespace batchite::scheduler {
namespace {

void followSpecialTask(Account& account, const SpecialRun& state) {
  Node& node = *state.disk->node;
  if (state.kind == RunKind::start) {
    reviewNode(account, node);
  } else if (state.kind == RunKind::preparation) {
    endPreparation(account, *state.job, node);
  } else {
    closeRelease(account, *state.job, state.job->nodes.at(node.id));
  }
}

/// Forgets the run with `close`, and tells its owner.
void endRun(Account& account, const Run& run, RunResult result,
            RunOwner (*close)(Account&, RunId) = closeRun) {
  result = afterUploads(std::move(result), run.refusedUploads);
  const RunOwner owner = close(account, run.id);
  if (Task* const* task = std::get_if<Task*>(&owner)) {
    endAttempt(account, **task, result);
  } else if (const auto* instance = std::get_if<Instance>(&owner)) {
    endCoordination(account, *instance, result);
    if (result.failure) endRun(account, account.runs.at(instance->task->run), result);
  } else if (SpecialRun* const* state = std::get_if<SpecialRun*>(&owner)) {
    if (endSpecialAttempt(account, **state, result)) followSpecialTask(account, **state);
  } else {
    endSetup(account, *std::get<Node*>(owner), result);
  }
}

void endCommand(Account& account, Run& run, RunResult result) {
  if (!strikeUploads(account, run, result)) endRun(account, run, result);
}

/// What it does may destroy the timer.
void fire(Account& account, const Timer& timer) {
  switch (timer.alarm()) {
    using enum Alarm;
    case poolRemoval: return removePool(account, timer.subject<Pool>());
    case resizeHold: return endHold(account, timer.subject<Pool>());
    case resizeTimeout: return timeOutResize(account, timer.subject<Pool>());
    case spotSearch: return seekSpotNodes(account, timer.subject<Pool>());
    case firstEvaluation: return runFormula(account, timer.subject<Pool>());
    case evaluation: return runOnSchedule(account, timer.subject<Pool>());
    case sample: return takeSample(account, timer.subject<Pool>());
    case activityPoint: return addActivityPoint(account, timer.subject<Pool>());
    case nodeTransition: return leaveState(account, timer.subject<Node>());
    case jobTransition: return finishTransition(account, timer.subject<Job>());
    case jobTimeLimit: return terminateJob(account, timer.subject<Job>(), "MaxWallClockTimeExpiry");
    case jobAutoTermination: return terminateJob(account, timer.subject<Job>(), "AllTasksComplete");
    case jobAge: return ageJob(account, timer.subject<Job>());
    case taskStage: return endTaskStage(account, timer.subject<Task>());
    case specialRetention: return removeSpecialFiles(account, timer.subject<SpecialRun>());
    case runEnd: {
      Run& run = timer.subject<Run>();
      if (run.delayed) return startDelayedProcess(account, run);
      return endCommand(account, run, std::exchange(run.planned, {}));
    }
    case runTimeLimit: {
      const Run& run = timer.subject<Run>();
      return endRun(account, run, timedOut(run), killRun);
    }
    case scheduleReview: return reviewSchedule(account, timer.subject<Schedule>());
    case certificateRemoval:
      return finishCertificateDeletion(account, timer.subject<Certificate>());
    case faultTurn: return takeFaultTurn(account, timer.subject<Fault>());
    case faultEnd: return endFault(account, timer.subject<Fault>());
  }
}

}  // namespace

std::unique_ptr<Account> openAccount(Settings settings, Time start) {
  auto account = std::make_unique<Account>(std::move(settings), start);
  for (const FaultSpec& spec : account->settings.faults) addFault(*account, spec);
  return account;
}

bool runUntil(Account& account, Time time, std::size_t budget, AtProcess atProcess) {
  time = std::max(time, account.now());
  Timeline& timeline = account.timeline;
  const RunId lastRealRun = account.lastRealRun;
  std::size_t earlierSteps = 0;
  for (std::size_t steps = 0;; ++steps) {
    // Placement waits for all that happens in one instant, or the first node up would get every
    // task.
    if (account.isPlacing || !timeline.isAnyDue()) {
      steps += placeTasks(account, budget - std::min(budget, steps));
      if (account.isPlacing) return false;
      releaseHeldProcesses(account);
    }
    if (isMidInstant(account)) {
      if (steps >= budget) return false;
    } else {
      if (atProcess == AtProcess::stop && account.lastRealRun != lastRealRun) return false;
      if (timeline.nextDue() > time || timeline.nextDue() == never) break;
      earlierSteps += std::exchange(steps, 0);
      if (earlierSteps >= budget) return false;
    }
    prefetchEndingRuns(timeline);
    fire(account, timeline.takeNext());
  }
  timeline.moveTo(time);
  timeline.setObserved(false);
  return true;
}

void observe(Account& account) {
  account.timeline.setObserved(true);
}

void postponeLimits(Account& account, Time time, Time until) {
  std::vector<Timer*> limits;
  for (Timer* timer : account.timeline.pending()) {
    if (timer->due() > time) break;
    if (timer->alarm() == Alarm::runTimeLimit) {
      const Run& run = timer->subject<Run>();
      // A multi-instance task's own run has no process while its coordination commands run.
      if (run.real || !run.finish.isSet()) limits.push_back(timer);
    } else if (timer->alarm() == Alarm::jobTimeLimit && !timer->subject<Job>().placed.empty()) {
      account.touch(Part::job, "", timer->subject<Job>().id);
      limits.push_back(timer);
    }
  }
  for (Timer* limit : limits) account.timeline.scheduleDeadline(*limit, until);
}

void processEnded(Account& account, const ProcessEnded& ended) {
  const auto run = account.runs.find(ended.run);
  if (run == account.runs.end() || breakOnFullDisk(account, run->second, ended)) return;
  endCommand(account, run->second, resultOf(run->second, ended));
}

void processProgressed(Account& account, const ProcessProgress& progress) {
  const auto run = account.runs.find(progress.run);
  if (run == account.runs.end()) return;
  run->second.exitCodeIfKilled = progress.exitCode.value_or(killedExitCode(run->second.os));
  if (!progress.containerId.empty())
    run->second.containerId = std::make_shared<const std::string>(progress.containerId);
}

}  // namespace batchite::scheduler
