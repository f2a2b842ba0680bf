#include "api/rows/record_members.hpp"

#include <optional>
#include <string>

namespace batchite::api::rows {

// These are stored by number, so a new value goes at the end.
static_assert(static_cast<int>(scheduler::Wait::expired) == 4);
static_assert(static_cast<int>(scheduler::Tier::lowPriority) == 1);
static_assert(static_cast<int>(scheduler::OperatingSystem::windows) == 1);
static_assert(static_cast<int>(scheduler::NodeKind::machine) == 2);
static_assert(static_cast<int>(scheduler::RunKind::coordination) == 5);
static_assert(static_cast<int>(autoscale::Metric::networkOutBytes) == 20);
static_assert(static_cast<int>(autoscale::FormulaError::Kind::insufficientData) == 4);

// These are stored by name, except that the first value is left out, so it must stay first.
static_assert(scheduler::TaskState{} == scheduler::TaskState::active);
static_assert(scheduler::JobState{} == scheduler::JobState::active);
static_assert(scheduler::ScheduleState{} == scheduler::ScheduleState::active);
static_assert(scheduler::CertificateState{} == scheduler::CertificateState::active);
static_assert(scheduler::PoolState{} == scheduler::PoolState::active);
static_assert(scheduler::AllocationState{} == scheduler::AllocationState::steady);
static_assert(scheduler::NodeState{} == scheduler::NodeState::creating);
static_assert(scheduler::Deallocation{} == scheduler::Deallocation::requeue);
static_assert(scheduler::FaultKind{} == scheduler::FaultKind::preempt);
static_assert(scheduler::TransferCause{} == scheduler::TransferCause::serverError);
static_assert(scheduler::FaultState{} == scheduler::FaultState::pending);

// These are found by the archive's namespace, and so cannot be in an unnamed one.
// NOLINTBEGIN(misc-use-internal-linkage)

template <class State>
void members(Archive& archive, scheduler::Lifecycle<State>& life) {
  archive("state", life.state)("since", life.since);
  archive("previous", life.previous)("previousSince", life.previousSince);
}

void members(Archive& archive, scheduler::Problem& problem) {
  archive("code", problem.code)("message", problem.message)("details", problem.details);
  archive("serverError", problem.serverError)("advice", problem.advice);
}

void members(Archive& archive, scheduler::Protection& protection) {
  archive("nodes", protection.nodes)("runsAdminStartTask", protection.runsAdminStartTask);
}

void members(Archive& archive, scheduler::Execution& execution) {
  archive("start", execution.start)("end", execution.end)("exitCode", execution.exitCode);
  archive("failure", execution.failure)("retries", execution.retries);
  archive.unboxed(execution.extras, [&](scheduler::ExecutionExtras& extras) {
    archive("lastRetry", extras.lastRetry)("containerId", extras.containerId);
  });
}

void members(Archive& archive, scheduler::SpecialRun& state) {
  archive("execution", state.execution)("run", state.run);
  archive("cleanedUp", state.cleanedUp)("retention", state.retention);
}

void members(Archive& archive, scheduler::Statistics& statistics) {
  scheduler::ResourceUse& use = statistics.use;
  archive("userCpu", use.userCpu)("kernelCpu", use.kernelCpu);
  archive("readOperations", use.readOperations)("writeOperations", use.writeOperations);
  archive("readBytes", use.readBytes)("writtenBytes", use.writtenBytes);
  archive("wallClock", statistics.wallClock)("wait", statistics.wait);
  archive("succeeded", statistics.succeeded)("failed", statistics.failed);
  archive("retries", statistics.retries);
}

void members(Archive& archive, scheduler::VmTraits& traits) {
  archive("generation1", traits.generation1)("generation2", traits.generation2);
  archive("arm64", traits.arm64)("premiumStorage", traits.premiumStorage);
}

void members(Archive& archive, scheduler::VmSize& size) {
  archive("name", size.name)("family", size.family)("cores", size.cores);
  archive("memoryGiB", size.memoryGiB)("gpus", size.gpus)("traits", size.traits);
}

void members(Archive& archive, scheduler::SimulatedOutput& output) {
  archive("stdout", output.standardOutput)("stderr", output.standardError)("files", output.files);
}

void members(Archive& archive, scheduler::Rule& rule) {
  archive("pool", rule.pool)("job", rule.job)("task", rule.task);
  archive("commandLine", rule.commandLine)("kind", rule.kind)("duration", rule.duration);
  archive("exitCodes", rule.exitCodes)("output", rule.output);
}

void members(Archive& archive, scheduler::Application& application) {
  archive("id", application.id)("displayName", application.displayName);
  archive("versions", application.versions)("defaultVersion", application.defaultVersion);
  archive("activations", application.activations);
}

void members(Archive& archive, scheduler::Certificate& certificate) {
  archive("publicData", certificate.publicData)("life", certificate.life);
  archive("deleteError", certificate.deleteError)("deletion", certificate.deletion);
}

void members(Archive& archive, scheduler::FaultSpec& spec) {
  archive("kind", spec.kind)("pool", spec.pool)("node", spec.node)("vmSize", spec.vmSize);
  archive("operation", spec.operation)("path", spec.path)("at", spec.at);
  archive("delayedBy", spec.delayedBy)("until", spec.until)("length", spec.length);
  archive("count", spec.count)("probability", spec.probability)("ratePerHour", spec.ratePerHour);
  archive("restoreAfter", spec.restoreAfter)("delay", spec.delay)("cores", spec.cores);
  archive("exitCode", spec.exitCode)("status", spec.status);
  archive("retryAfterSeconds", spec.retryAfterSeconds)("afterWrite", spec.afterWrite);
  archive("job", spec.job)("task", spec.task)("url", spec.url)("mount", spec.mount);
  archive("method", spec.method)("cause", spec.cause)("json", spec.json);
  // Older data has none.
  if (spec.method.empty()) spec.method = "*";
}

void members(Archive& archive, scheduler::Fault& fault) {
  archive("spec", fault.spec)("state", fault.state)("strikes", fault.strikes);
  archive("hazardLeft", fault.hazardLeft)("random", fault.random);
  archive("next", fault.next)("end", fault.end);
}

void members(Archive& archive, scheduler::AutoScaleSettings& settings) {
  archive("formula", settings.formula)("interval", settings.interval);
}

void members(Archive& archive, scheduler::AutoScaleRun& run) {
  autoscale::Evaluation& evaluation = run.evaluation;
  archive("time", run.time)("results", evaluation.results)("variables", evaluation.variables);
  archive("targetDedicated", evaluation.targetDedicated);
  archive("targetLowPriority", evaluation.targetLowPriority);
  archive("deallocation", evaluation.deallocation);

  bool failed = evaluation.error.has_value();
  archive("failed", failed);
  if (!failed) return;
  auto error = evaluation.error.value_or(autoscale::FormulaError({}, 0, 0, ""));
  archive("errorKind", error.kind)("line", error.line)("column", error.column);
  archive("reason", error.reason);
  evaluation.error.emplace(error.kind, error.line, error.column, error.reason);
}

void members(Archive& archive, scheduler::ResizeUnderWay& resize) {
  archive("start", resize.start)("deallocation", resize.deallocation);
}

void members(Archive& archive, scheduler::Hurries& hurries) {
  archive("count", hurries.count)("usedSlots", hurries.usedSlots);
}

void members(Archive& archive, scheduler::Pool& pool) {
  archive("serial", pool.serial)("created", pool.created)("modified", pool.modified);
  archive("state", pool.state)("stateSince", pool.stateSince)("deletion", pool.deletion);
  archive("allocation", pool.allocation)("allocationSince", pool.allocationSince);
  archive("target", pool.target)("resizeTimeout", pool.resizeTimeout);
  archive("resizeErrors", pool.resizeErrors)("allocating", pool.allocating);
  archive("resizeDeadline", pool.resizeDeadline)("deferredResize", pool.deferredResize);
  archive("ownResizeTimeout", pool.ownResizeTimeout)("spotSearch", pool.spotSearch);
  archive("resizeOverdue", pool.resizeOverdue)("queuedUnder", pool.queuedUnder);
  archive("lastEnableAutoScale", pool.lastEnableAutoScale)("setMetrics", pool.setMetrics);
  archive("isAutoPool", pool.isAutoPool)("resizeUnderWay", pool.resizeUnderWay);
  archive("startTaskGiven", pool.startTaskGiven)("hurries", pool.hurries);

  auto& scaler = pool.autoScaler;
  auto settings = scaler ? std::optional(scaler->settings) : std::nullopt;
  archive("autoScale", settings);
  if (!settings) return;
  if (archive.loading()) scaler.emplace(pool, *settings);
  archive("lastRun", scaler->lastRun)("firstRun", scaler->firstRun)("nextRun", scaler->nextRun);
  archive("hurriedTo", scaler->hurriedTo)("hurriedInVain", scaler->hurriedInVain);
  Duration lead{};  // Format 1 has this in place of `hurriedTo`.
  archive("lead", lead);
  if (lead > Duration::zero() && scaler->lastRun) scaler->hurriedTo = scaler->lastRun->time + lead;
}

void members(Archive& archive, scheduler::Disk& disk) {
  archive("name", disk.name)("pool", disk.poolId)("node", disk.nodeId)("os", disk.os);
}

void members(Archive& archive, scheduler::RecentTask& task) {
  archive("job", task.jobId)("task", task.taskId)("subtask", task.subtask);
}

void members(Archive& archive, scheduler::Package& package) {
  archive("application", package.application)("version", package.version);
  archive("asDefault", package.asDefault)("folder", package.folder);
}

void members(Archive& archive, scheduler::Node& node) {
  archive("tier", node.tier)("ordinal", node.ordinal)("disk", node.disk)("state", node.state);
  archive("stateSince", node.stateSince)("allocated", node.allocated);
  archive("firstBoot", node.firstBoot)("lastBoot", node.lastBoot)("online", node.online);
  archive("schedulingEnabled", node.schedulingEnabled)("reallocated", node.reallocated);
  archive("draining", node.draining)("timer", node.timer)("startRun", node.startRun);
  archive("backgroundRuns", node.backgroundRuns)("tasksPlaced", node.tasksPlaced);
  archive("tasksRun", node.tasksRun)("tasksSucceeded", node.tasksSucceeded);
  archive("recentTasks", node.recentTasks)("users", node.users);
  archive("setupRun", node.setupRun)("packages", node.packages)("error", node.error);
}

void members(Archive& archive, scheduler::Schedule& schedule) {
  archive("created", schedule.created)("modified", schedule.modified)("life", schedule.life);
  archive("nextRun", schedule.nextRun)("ended", schedule.ended)("timer", schedule.timer);
  archive("jobsMade", schedule.jobsMade)("autoPoolId", schedule.autoPoolId);
  archive("keepAutoPool", schedule.keepAutoPool)("queuedUnder", schedule.queuedUnder);
  if (archive.loading()) progressMembers(archive, schedule);  // Format 1 has no progress row.
}

void progressMembers(Archive& archive, scheduler::Schedule& schedule) {
  archive("statistics", schedule.statistics);
}

void members(Archive& archive, scheduler::Job& job) {
  archive("serial", job.serial)("directory", job.directory)("poolId", job.poolId);
  archive("created", job.created)("modified", job.modified)("life", job.life)("ended", job.ended);
  archive("terminateReason", job.terminateReason)("schedulingError", job.schedulingError);
  archive("endsIfPreparationFails", job.hasBatchAiRules)("forced", job.forced);
  // Format 1 has no progress row, and keeps those members in this one.
  if (archive.loading()) progressMembers(archive, job);
  archive("wallClock", job.wallClock)("aged", job.aged)("queuedUnder", job.queuedUnder);
}

void progressMembers(Archive& archive, scheduler::Job& job) {
  archive("transition", job.transition)("autoTermination", job.autoTermination);
  archive("aging", job.aging)("statistics", job.statistics)("turn", job.turn);
}

void members(Archive& archive, scheduler::JobOnNode& entry) {
  archive("disk", entry.disk)("preparation", entry.preparation)("prepared", entry.prepared);
  archive("prepareAgain", entry.prepareAgain)("releasePending", entry.releasePending);
  archive("release", entry.release);
}

void members(Archive& archive, scheduler::Subtask& subtask) {
  archive("run", subtask.run)("running", subtask.running)("exitCode", subtask.exitCode);
  archive("failure", subtask.failure);
}

void members(Archive& archive, scheduler::Task& task) {
  scheduler::TaskSpec& spec = task.spec;
  archive("commandLine", spec.commandLine)("slots", spec.slots);
  archive("maxWallClock", spec.constraints.maxWallClock)("retention", spec.constraints.retention);
  archive("maxRetries", spec.constraints.maxRetries);
  archive("serial", task.serial)("created", task.created)("modified", task.modified);
  archive("life", task.life)("wait", task.wait)("readySince", task.readySince);
  archive("execution", task.execution);
  archive("exits", task.exits)("requeues", task.requeues)("disk", task.disk)("run", task.run);
  archive("cleanedUp", task.cleanedUp)("timer", task.timer)("queuedUnder", task.queuedUnder);

  scheduler::Statistics statistics = task.statistics();
  archive("statistics", statistics);
  task.wallClock = statistics.wallClock;
  task.waited = statistics.wait;
  archive.unboxed(task.extras, [&](scheduler::TaskExtras& extras) {
    archive("lastRequeue", extras.lastRequeue)("reactivations", extras.reactivations);
    archive("subtaskDisks", extras.subtaskDisks)("subtasks", extras.subtasks);
    extras.use = statistics.use;
  });
}

// NOLINTEND(misc-use-internal-linkage)

}  // namespace batchite::api::rows
