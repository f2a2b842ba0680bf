#include "scheduler/runs/special_tasks.hpp"

#include <cstddef>
#include <string>

#include "scheduler/diagnostics.hpp"
#include "scheduler/runs/run_results.hpp"
#include "scheduler/runs/runs.hpp"

namespace batchite::scheduler {
namespace {

const SpecialTask& specialTaskOf(const SpecialRun& state) {
  if (state.kind == RunKind::start) return *state.disk->node->startTask;
  return *(state.kind == RunKind::release ? state.job->spec.release : state.job->spec.preparation);
}

/// A start task's run is part of its node's record, and any other of its job's.
void reportSpecialRun(Account& account, const SpecialRun& state) {
  const Execution& execution = state.execution;
  std::string outcome = execution.retries > 0 ? "retried" : "started";
  if (execution.end) outcome = execution.failure ? execution.failure->code : "success";
  const std::string kind(runKindNames.at(static_cast<std::size_t>(state.kind)));
  account.touch(Part::node, state.disk->poolId, state.disk->nodeId);
  if (state.job == nullptr) {
    account.report(RecordKind::node, state.disk->poolId, state.disk->nodeId, "updated",
                   kind + " task: " + outcome);
  } else {
    account.touch(Part::preparation, state.job->id, state.disk->nodeId);
    account.report(RecordKind::job, "", state.job->id, "updated",
                   kind + " on " + state.disk->nodeId + ": " + outcome);
  }
}

void endSpecialRun(Account& account, SpecialRun& state, const RunResult& result) {
  state.execution.end = account.now();
  state.execution.exitCode = result.exitCode;
  state.execution.failure = result.failure;
  state.execution.setContainerId(result.containerId);
  logSpecialTaskEnd(account, state, specialTaskOf(state));
  keepSpecialFiles(account, state);
  reportSpecialRun(account, state);
}

}  // namespace

void runSpecialTask(Account& account, RunKind kind, Node& node, Job* job, SpecialRun& state) {
  state.kind = kind;
  state.disk = node.disk;
  state.job = job;
  state.execution.start = account.now();
  reportSpecialRun(account, state);
  const SpecialTask& task = specialTaskOf(state);
  const RunRequest request{kind,
                           node,
                           job,
                           task.id,
                           task.commandLine,
                           task.settings,
                           (job != nullptr ? job->queuedUnder : node.pool->queuedUnder).nodes,
                           task.constraints.maxWallClock,
                           state.execution.retries,
                           nullptr,
                           task.waitForSuccess || kind == RunKind::release};
  state.run = startRun(account, request, &state);
}

bool endSpecialAttempt(Account& account, SpecialRun& state, const RunResult& result) {
  Node& node = *state.disk->node;
  const bool leavesProcesses = result.leftProcesses && state.kind != RunKind::release;
  if (takeRetry(state.execution, specialTaskOf(state).constraints, result, account.now())) {
    // What a failed attempt left running would pile up under endless retries.
    if (leavesProcesses) account.outbox.effects.emplace_back(KillProcess{state.run});
    runSpecialTask(account, state.kind, node, state.job, state);
    return false;
  }
  if (leavesProcesses) node.backgroundRuns.push_back(state.run);
  endSpecialRun(account, state, result);
  return true;
}

void killSpecialTask(Account& account, SpecialRun& state) {
  if (!state.running()) return;
  const Run& run = account.runs.at(state.run);
  const RunResult result{
      .exitCode = run.exitCodeIfKilled, .failure = endedByUser(), .containerId = run.containerId};
  killRun(account, state.run);
  endSpecialRun(account, state, result);
}

void keepSpecialFiles(Account& account, SpecialRun& state) {
  if (state.job == nullptr || state.running() || state.cleanedUp) return;
  const Duration retention = specialTaskOf(state).constraints.retention;
  account.timeline.scheduleDeadline(state.retention, after(*state.execution.end, retention));
}

void removeSpecialFiles(Account& account, SpecialRun& state) {
  state.cleanedUp = true;
  account.touch(Part::preparation, state.job->id, state.disk->nodeId);
  if (state.disk->node == nullptr) return;
  account.outbox.effects.emplace_back(
      RemoveFiles{{state.disk->name, taskDirectory(*state.job, specialTaskOf(state).id)}});
}

}  // namespace batchite::scheduler
