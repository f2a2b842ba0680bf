#pragma once

#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// Why a task, job or pool is as it is. All is worked out from the records when asked, so it costs
// nothing until then.

enum class Cause : std::uint8_t {
  // Of a pool
  poolReady,
  poolDeleting,
  poolResizing,
  noNodes,
  quotaReached,
  resizeFailed,
  formulaFailed,
  formulaLacksSamples,
  formulaWantsNoNodes,
  awaitingEvaluation,
  nodesStarting,
  startTaskFailed,
  nodesPreempted,
  nodesUnusable,
  schedulingDisabled,
  // Of a job
  noTasks,
  jobDisabled,
  jobEnding,
  jobCompleted,
  poolNotFound,
  parallelLimit,
  // Of a task
  awaitingPickup,
  dependencyPending,
  dependencyFailed,
  dependencyMissing,
  dependencyCircular,
  tooManySlots,
  multiInstanceUnsupported,
  tooFewNodes,
  preparationFailed,
  managerFirst,
  managerNeedsDedicatedNode,
  managerHoldsSlots,
  nodesHeld,
  outranked,
  slotsBusy,
  lifetimeOver,
  preparing,
  coordinating,
  processLimit,
  running,
  failed,
  succeeded,
};

/// Users' tests match on these.
template <>
struct Spelling<Cause> {
  // clang-format off
  static constexpr std::array names{
      "PoolReady", "PoolDeleting", "PoolResizing", "NoNodes", "QuotaReached", "ResizeFailed",
      "FormulaFailed", "FormulaLacksSamples", "FormulaWantsNoNodes", "AwaitingEvaluation",
      "NodesStarting", "StartTaskFailed", "NodesPreempted", "NodesUnusable", "SchedulingDisabled",
      "NoTasks", "JobDisabled", "JobEnding", "JobCompleted", "PoolNotFound", "ParallelLimit",
      "AwaitingPickup", "DependencyPending", "DependencyFailed", "DependencyMissing",
      "DependencyCircular", "TooManySlots", "MultiInstanceUnsupported", "TooFewNodes",
      "PreparationFailed", "ManagerFirst", "ManagerNeedsDedicatedNode", "ManagerHoldsSlots",
      "NodesHeld", "Outranked", "SlotsBusy", "LifetimeOver", "Preparing", "Coordinating",
      "ProcessLimit", "Running", "Failed", "Succeeded"};
  // clang-format on
  static_assert(names.size() == static_cast<std::size_t>(Cause::succeeded) + 1);
};

/// In order of urgency.
enum class Outlook : std::uint8_t {
  stuck,    ///< Time alone is not known to change it.
  waiting,  ///< It passes by itself.
  fine,
};

template <>
struct Spelling<Outlook> {
  static constexpr std::array names{"stuck", "waiting", "fine"};
};

struct Explanation {
  Cause code = Cause::poolReady;
  Outlook outlook = Outlook::fine;
  std::string cause;
  std::string cure;  ///< Empty if there is nothing to do.

  std::optional<Location> failedRun;  ///< The directory of a command that is to blame.
  std::string errorOutput;            ///< The end of its `stderr.txt`, for the caller to fill in.

  // What it explains: a pool, or a job and `tasks` of its tasks, of which `task` is one.
  std::string pool;
  std::string job;
  std::string task;
  std::int64_t tasks = 0;
};

/// The most urgent first.
using Explanations = std::vector<Explanation>;

Explanation explain(const Account& account, const Task& task);
/// One for each group of tasks that share a cause, and then what limits the pool that they need.
Explanations explain(const Account& account, const Job& job);
/// Never empty.
Explanations explain(const Account& account, const Pool& pool);

/// The job's most urgent explanation, at a cost that suits a list: of the tasks that are blocked by
/// dependencies it follows only one, and it leaves out completed ones unless all are.
Explanation summarize(const Account& account, const Job& job);

/// Of the jobs and pools that are not at rest; with `only`, of that pool and its jobs.
Explanations explainUnrest(const Account& account, const Pool* only);
/// What is stuck, in every pool and live job, and the jobs that could not start.
Explanations explainStuck(const Account& account);

}  // namespace batchite::scheduler
