#include "scheduler/jobs/schedules.hpp"

#include <algorithm>
#include <utility>

#include "scheduler/errors.hpp"
#include "scheduler/jobs/jobs.hpp"
#include "scheduler/pools/auto_pools.hpp"
#include "scheduler/runs/protection.hpp"

namespace batchite::scheduler {
namespace {

void setScheduleState(Account& account, Schedule& schedule, ScheduleState state) {
  const ScheduleState old = schedule.life.state;
  if (state != old) schedule.life.enter(state, account.now(), old == ScheduleState::terminating);
  account.report(RecordKind::schedule, "", schedule.id, nameOf(state));
}

/// A change of state that a client asked for.
void command(Account& account, Schedule& schedule, ScheduleState state) {
  schedule.modified = account.nextStamp();
  setScheduleState(account, schedule, state);
  reviewScheduleSoon(account, schedule);
}

void requireLiveSchedule(const Schedule& schedule) {
  switch (schedule.life.state) {
    case ScheduleState::terminating: throw BatchError(errors::jobScheduleBeingTerminated);
    case ScheduleState::completed: throw BatchError(errors::jobScheduleCompleted);
    case ScheduleState::deleting: throw BatchError(errors::jobScheduleBeingDeleted);
    default: break;
  }
}

/// The last turn at or before `time` of a schedule that recurs and has begun.
Time turnAt(const Schedule& schedule, Time time) {
  const Recurrence& recurrence = schedule.spec.recurrence;
  const Time origin = recurrence.doNotRunUntil.value_or(schedule.created);
  return time - (time - origin) % *recurrence.interval;
}

void setNextRun(Schedule& schedule, Time time) {
  const bool inTime =
      time != never && time <= schedule.spec.recurrence.doNotRunAfter.value_or(never);
  schedule.nextRun = inTime ? std::optional(time) : std::nullopt;
}

void skipToNextTurn(Schedule& schedule, Time now) {
  const std::optional<Duration>& interval = schedule.spec.recurrence.interval;
  setNextRun(schedule, interval ? after(turnAt(schedule, now), *interval) : never);
}

void planRuns(Schedule& schedule, Time now) {
  const Time start = schedule.spec.recurrence.doNotRunUntil.value_or(now);
  if (schedule.jobsMade == 0 || start > now) {
    setNextRun(schedule, std::max(start, now));
  } else {
    skipToNextTurn(schedule, now);
  }
}

/// Missed turns do not pile up: only the latest counts, and only within its window.
void takeTurn(Account& account, Schedule& schedule) {
  const Recurrence& recurrence = schedule.spec.recurrence;
  const Time now = account.now();
  const Time due =
      recurrence.interval ? std::max(*schedule.nextRun, turnAt(schedule, now)) : *schedule.nextRun;
  skipToNextTurn(schedule, now);
  if (now <= after(due, recurrence.startWindow) &&
      now <= recurrence.doNotRunAfter.value_or(never)) {
    addScheduledJob(account, schedule);
  }
  account.report(RecordKind::schedule, "", schedule.id, "updated");
}

void retireSchedule(Account& account, Schedule& schedule) {
  if (schedule.ended) return;
  schedule.ended = account.now();
  schedule.nextRun.reset();
  --account.activeJobsAndSchedules;
  releaseAutoPool(account, schedule);
}

void completeSchedule(Account& account, Schedule& schedule) {
  // If the last job failed at once, it has already set the timer for another review.
  schedule.timer.cancel();
  setScheduleState(account, schedule, ScheduleState::completed);
  retireSchedule(account, schedule);
}

void reviewLiveSchedule(Account& account, Schedule& schedule) {
  account.touch(Part::schedule, "", schedule.id);
  const Time now = account.now();
  const bool enabled = schedule.life.state == ScheduleState::active;
  if (enabled && schedule.currentJob == nullptr && schedule.nextRun.value_or(never) <= now) {
    takeTurn(account, schedule);
  }
  // The schedule is reviewed again when its current job ends.
  if (schedule.currentJob != nullptr) return;

  const Recurrence& recurrence = schedule.spec.recurrence;
  const Time end = recurrence.doNotRunAfter.value_or(never);
  if (now >= end || (!recurrence.interval && !schedule.nextRun)) {
    completeSchedule(account, schedule);
    return;
  }
  const Time wake = enabled ? schedule.nextRun.value_or(end) : end;
  account.timeline.scheduleDeadline(schedule.timer, wake);
}

}  // namespace

Schedule& addSchedule(Account& account, const std::string& id, ScheduleSpec spec) {
  if (const auto existing = account.schedules.find(id); existing != account.schedules.end()) {
    if (existing->second.life.state != ScheduleState::terminating) {
      requireLiveSchedule(existing->second);
    }
    throw BatchError(errors::jobScheduleExists);
  }
  if (account.jobs.contains(id)) throw BatchError(errors::jobWithSameIdExists);
  requireJobQuota(account);
  ++account.activeJobsAndSchedules;

  Schedule& schedule = account.schedules[id];
  schedule.id = id;
  schedule.spec = std::move(spec);
  schedule.queuedUnder = currentProtection(account);
  schedule.created = schedule.life.since = account.now();
  schedule.modified = account.nextStamp();
  account.report(RecordKind::schedule, "", id, nameOf(schedule.life.state));
  planRuns(schedule, account.now());
  reviewScheduleSoon(account, schedule);
  return schedule;
}

void updateSchedule(Account& account, Schedule& schedule, ScheduleSpec spec) {
  requireLiveSchedule(schedule);
  const bool retimed = spec.recurrence != schedule.spec.recurrence;
  schedule.spec = std::move(spec);
  schedule.queuedUnder = atLeast(account, schedule.queuedUnder);
  schedule.modified = account.nextStamp();
  account.report(RecordKind::schedule, "", schedule.id, "updated");
  if (retimed) planRuns(schedule, account.now());
  reviewScheduleSoon(account, schedule);
}

void setScheduleEnabled(Account& account, Schedule& schedule, bool enabled) {
  requireLiveSchedule(schedule);
  const ScheduleState state = enabled ? ScheduleState::active : ScheduleState::disabled;
  if (schedule.life.state != state) command(account, schedule, state);
}

void terminateSchedule(Account& account, Schedule& schedule, bool force) {
  if (!force || schedule.life.state != ScheduleState::terminating) requireLiveSchedule(schedule);
  Job* job = schedule.currentJob;
  if (job != nullptr && (job->live() || (force && job->life.state == JobState::terminating))) {
    terminateJob(account, *job, "TerminateJobSchedule", force);
  }
  schedule.nextRun.reset();
  command(account, schedule, ScheduleState::terminating);
}

void deleteSchedule(Account& account, Schedule& schedule, bool force) {
  if (!force && schedule.life.state == ScheduleState::deleting) requireLiveSchedule(schedule);
  for (const auto& [id, job] : schedule.jobs) {
    if (force || job->life.state != JobState::deleting) deleteJob(account, *job, force);
  }
  command(account, schedule, ScheduleState::deleting);
}

void reviewSchedule(Account& account, Schedule& schedule) {
  if (schedule.live()) {
    reviewLiveSchedule(account, schedule);
  } else if (schedule.life.state == ScheduleState::terminating) {
    completeSchedule(account, schedule);
  } else {
    retireSchedule(account, schedule);
    account.report(RecordKind::schedule, "", schedule.id, "removed");
    account.schedules.erase(account.schedules.find(schedule.id));
  }
}

}  // namespace batchite::scheduler
