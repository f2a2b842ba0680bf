#include "scheduler/runs/special_tasks.hpp"

#include "scheduler/runs/run_results.hpp"
#include "scheduler/runs/runs.hpp"
#include "scheduler/tasks/retention.hpp"

namespace batchite::scheduler {
namespace {

/// A start task's run is part of its node's record, and any other of its job's.
void reportSpecialRun(Account& account, const SpecialRun& state) {
  const Execution& execution = state.execution;
  std::string outcome = execution.retries > 0 ? "retried" : "started";
  if (execution.end) outcome = execution.failure ? execution.failure->code : "success";
  const std::string kind(runKindNames.at(static_cast<std::size_t>(state.kind)));
  account.touch(Part::node, state.node->pool->id, state.node->id);
  if (state.job == nullptr) {
    account.report(RecordKind::node, state.node->pool->id, state.node->id, "updated",
                   kind + " task: " + outcome);
  } else {
    account.touch(Part::preparation, state.job->id, state.node->id);
    account.report(RecordKind::job, "", state.job->id, "updated",
                   kind + " on " + state.node->id + ": " + outcome);
  }
}

void endSpecialRun(Account& account, SpecialRun& state, const RunResult& result) {
  state.execution.end = account.now();
  state.execution.exitCode = result.exitCode;
  state.execution.failure = result.failure;
  state.execution.containerId = result.containerId;
  keepSpecialFiles(account, state, state.node->disk);
  reportSpecialRun(account, state);
}

}  // namespace

void runSpecialTask(Account& account, RunKind kind, Node& node, Job* job,
                    const std::shared_ptr<const SpecialTask>& task, SpecialRun& state,
                    const std::function<void()>& onDone) {
  state.kind = kind;
  state.node = &node;
  state.job = job;
  state.execution.start = account.now();
  reportSpecialRun(account, state);
  if (job != nullptr) job->specialRetention.erase({node.disk->name, task->id});
  const RunRequest request{kind,
                           node,
                           job,
                           task->id,
                           task->commandLine,
                           task->settings,
                           task->constraints.maxWallClock,
                           state.execution.retries,
                           nullptr,
                           task->waitForSuccess || kind == RunKind::release};
  state.run = startRun(account, request, [=, &account, &node, &state](const RunResult& result) {
    if (takeRetry(state.execution, task->constraints, result, account.now())) {
      // What a failed attempt left running would pile up under endless retries.
      if (std::erase(node.backgroundRuns, state.run) > 0)
        account.outbox.effects.emplace_back(KillProcess{state.run});
      runSpecialTask(account, kind, node, job, task, state, onDone);
      return;
    }
    endSpecialRun(account, state, result);
    onDone();
  });
}

void killSpecialTask(Account& account, SpecialRun& state) {
  if (!state.running()) return;
  const std::optional<int> exitCode = account.runs.at(state.run).exitCodeIfKilled;
  killRun(account, state.run);
  endSpecialRun(account, state, {.exitCode = exitCode, .failure = endedByUser()});
}

}  // namespace batchite::scheduler
