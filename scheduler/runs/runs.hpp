#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// Running one command on one node, for real or by a rule, whatever kind of task it belongs to.

struct RunRequest {
  RunKind kind;
  Node& node;
  Job* job;  ///< Null for a start task.
  std::string_view taskId;
  const std::string& commandLine;
  const CommandSettings& settings;
  Duration maxWallClock;
  int attempt;                               ///< From 0.
  std::shared_ptr<const Ensemble> ensemble;  ///< For both commands of a multi-instance task.
  bool awaited = true;  ///< False for a start or preparation task that may run for good.
};

/// `onEnd` is called once, later, unless the run is killed.
RunId startRun(Account& account, const RunRequest& request, std::function<void(RunResult)> onEnd);
/// Installs a node's packages and mounts its pool's file systems.
RunId startNodeSetup(Account& account, const Node& node, std::function<void(RunResult)> onEnd);
/// A run with no command, which lasts until it is ended, killed or out of time.
RunId startIdleRun(Account& account, std::function<void(RunResult)> onEnd);
void endIdleRun(Account& account, RunId id, RunResult result);
void killRun(Account& account, RunId id);
/// Until the deadline, as a `maxWallClock`.
Duration timeLeft(const Account& account, Time deadline);
/// Replaces the run's wall-clock limit.
void limitRun(Account& account, RunId id, Time deadline);

/// The outside world's report. One about a run that was killed meanwhile is ignored.
void processEnded(Account& account, const ProcessEnded& ended);
void processProgressed(Account& account, const ProcessProgress& progress);

/// Whether the retry limit allows another attempt. If it does, the retry is counted.
bool takeRetry(Execution& execution, const Constraints& constraints, const RunResult& result,
               Time now);

/// A task's directory, from its node's root.
std::string taskDirectory(const Job& job, std::string_view taskId);

}  // namespace batchite::scheduler
