#include "scheduler/diagnostics.hpp"

#include <memory>
#include <string>
#include <utility>

#include <fmt/format.h>

namespace batchite::scheduler {
namespace {

PoolFacts factsOf(const Pool& pool) {
  return {.id = pool.id,
          .isAutoPool = pool.isAutoPool,
          .autoScales = pool.autoScaler.has_value(),
          .current = pool.current(),
          .target = pool.target};
}

void logPool(Account& account, DiagnosticKind kind, PoolFacts facts) {
  if (!account.settings.logsDiagnostics) return;
  account.outbox.diagnostics.push_back(
      {account.now(), kind, std::make_shared<const PoolFacts>(std::move(facts))});
}

PoolFacts factsOfResize(const Pool& pool, const ResizeUnderWay& resize) {
  PoolFacts facts = factsOf(pool);
  facts.start = resize.start;
  facts.deallocation = resize.deallocation;
  return facts;
}

std::shared_ptr<const Disk> poolWithoutNode(const Task& task) {
  return std::make_shared<const Disk>(Disk{.poolId = task.job->poolId});
}

TaskFacts& addTaskEvent(Account& account, DiagnosticKind kind) {
  DiagnosticEvent& event = account.outbox.diagnostics.emplace_back();
  event.time = account.now();
  event.kind = kind;
  return std::get<TaskFacts>(event.facts);
}

/// Null if the settings ask for no events.
TaskFacts* logTask(Account& account, DiagnosticKind kind, const Task& task) {
  if (!account.settings.logsDiagnostics) return nullptr;
  TaskFacts& facts = addTaskEvent(account, kind);
  facts.jobId = task.job->id;
  facts.id = task.spec.id;
  facts.kind = &task == task.job->manager ? RunKind::manager : RunKind::task;
  facts.slots = task.spec.slots;
  facts.instances = task.spec.details->instances;
  facts.maxRetries = task.spec.constraints.maxRetries;
  facts.requeues = task.requeues;
  facts.disk = task.disk ? task.disk : poolWithoutNode(task);
  facts.execution = task.execution;
  return &facts;
}

void logScheduleFailure(Account& account, const Task& task, Problem problem) {
  if (TaskFacts* facts = logTask(account, DiagnosticKind::taskScheduleFail, task)) {
    facts->disk = task.placed() ? task.disk : poolWithoutNode(task);
    facts->execution.failure = std::make_shared<const Problem>(std::move(problem));
  }
}

/// Tasks can be added before their pool is.
void logTasksTooLargeFor(Account& account, const Pool& pool) {
  const auto backlog = account.backlogs.find(pool.id);
  if (backlog == account.backlogs.end()) return;
  for (const Job* job : backlog->second.jobs) {
    for (const auto& [shape, queue] : job->ready) {
      if (shape.first <= pool.configuration.slotsPerNode) continue;
      for (const auto& [serial, task] : queue) logIfTooLarge(account, *task);
    }
  }
}

}  // namespace

void logPoolCreated(Account& account, const Pool& pool, const PoolSpec& spec) {
  PoolFacts facts = factsOf(pool);
  facts.autoScales = spec.autoScale.has_value();
  facts.document = pool.configuration.document;
  facts.vmSize = pool.configuration.size.name;
  facts.resizeTimeout = spec.resizeTimeout;
  logPool(account, DiagnosticKind::poolCreate, std::move(facts));
  logTasksTooLargeFor(account, pool);
}

void logResizeStart(Account& account, const Pool& pool) {
  logPool(account, DiagnosticKind::poolResizeStart, factsOfResize(pool, *pool.resizeUnderWay));
}

void logResizeEnd(Account& account, const Pool& pool) {
  if (!pool.resizeUnderWay) return;
  PoolFacts facts = factsOfResize(pool, *pool.resizeUnderWay);
  if (!pool.resizeErrors.empty()) facts.resizeError = pool.resizeErrors.front();
  logPool(account, DiagnosticKind::poolResizeComplete, std::move(facts));
}

void logPoolDeletionStart(Account& account, const Pool& pool) {
  logPool(account, DiagnosticKind::poolDeleteStart, factsOf(pool));
}

void logPoolDeletionEnd(Account& account, const Pool& pool) {
  PoolFacts facts = factsOf(pool);
  facts.start = pool.stateSince;
  logPool(account, DiagnosticKind::poolDeleteComplete, std::move(facts));
}

void logEvaluation(Account& account, const Pool& pool) {
  if (!account.settings.logsDiagnostics) return;
  const autoscale::Evaluation& evaluation = pool.autoScaler->lastRun->evaluation;
  PoolFacts facts = factsOf(pool);
  facts.formula = pool.autoScaler->settings.formula;
  facts.results = evaluation.results;
  facts.formulaError = evaluation.error;
  logPool(account, DiagnosticKind::poolAutoScale, std::move(facts));
}

void logTaskStart(Account& account, const Task& task) {
  logTask(account, DiagnosticKind::taskStart, task);
}

void logTaskEnd(Account& account, const Task& task) {
  logTask(account, DiagnosticKind::taskComplete, task);
  if (task.execution.failure) logTask(account, DiagnosticKind::taskFail, task);
}

void logRequeue(Account& account, const Task& task) {
  logTask(account, DiagnosticKind::taskRequeue, task);
}

void logIfTooLarge(Account& account, const Task& task) {
  if (task.spec.slots == 1) return;
  const auto pool = account.pools.find(task.job->poolId);
  if (pool == account.pools.end()) return;
  if (const int slots = pool->second.configuration.slotsPerNode; task.spec.slots > slots) {
    logScheduleFailure(account, task,
                       {"InsufficientTaskSlots",
                        fmt::format("Task requires {} slots, but a node of the pool has only {}",
                                    task.spec.slots, slots)});
  }
}

void logPreparationFailure(Account& account, const Task& task) {
  logScheduleFailure(account, task,
                     {"JobPreparationTaskFailed",
                      "Task cannot run because the job preparation task failed on node"});
}

void logSpecialTaskEnd(Account& account, const SpecialRun& run, const SpecialTask& task) {
  if (!account.settings.logsDiagnostics) return;
  addTaskEvent(account, DiagnosticKind::specialTask) = {
      .jobId = run.job != nullptr ? run.job->id : "",
      .id = task.id,
      .kind = run.kind,
      .disk = run.disk,
      .execution = run.execution};
}

}  // namespace batchite::scheduler
