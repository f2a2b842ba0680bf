#include "scheduler/jobs/jobs.hpp"

#include <cassert>
#include <cstddef>
#include <string>
#include <utility>

#include "scheduler/errors.hpp"
#include "scheduler/pools/auto_pools.hpp"
#include "scheduler/runs/protection.hpp"
#include "scheduler/tasks/offers.hpp"
#include "scheduler/tasks/retention.hpp"
#include "scheduler/tasks/task_queues.hpp"
#include "scheduler/tasks/tasks.hpp"

namespace batchite::scheduler {
namespace {

constexpr std::size_t mostRemovedAtOnce = 100;
constexpr int tasksPerRemovalStep = 8;
// Not Azure's: a schedule on a fast clock would otherwise fill the machine's memory.
constexpr int jobsKeptPerSchedule = 10'000;

/// Gives back what a job holds while it is not completed.
void retire(Account& account, Job& job) {
  if (job.ended) return;
  job.ended = account.now();
  releaseAutoPool(account, job);
  if (job.schedule == nullptr) {
    --account.activeJobsAndSchedules;
  } else {
    job.schedule->currentJob = nullptr;
    reviewScheduleSoon(account, *job.schedule);
  }
}

void removeFirstTask(Account& account, Job& job) {
  Task& task = job.tasks.begin()->second;
  dequeue(task);
  endRetention(account, task);
  countTask(task, -1);
  if (job.manager == &task) job.manager = nullptr;
  job.satisfiedIds.erase(task.spec.id);
  account.touch(Part::task, job.id, task.spec.id);
  job.tasks.erase(task);
}

void removeFromFirstDisk(Account& account, Job& job) {
  const auto entry = job.disks.extract(job.disks.begin());
  Node* node = entry.mapped()->node;
  if (node == nullptr) return;
  node->preparedJobs.erase(job.serial);
  node->unsettledJobs.erase(job.serial);
  const std::string path = job.schedule != nullptr ? job.directory : "workitems/" + job.id;
  account.outbox.effects.emplace_back(RemoveFiles{{entry.key(), path}});
}

/// A large job goes in many small steps of one instant, so that requests are served in between.
void removeJob(Account& account, Job& job) {
  retire(account, job);
  const bool large = job.tasks.size() + job.disks.size() > mostRemovedAtOnce;
  for (int work = 0; !job.tasks.empty() || !job.disks.empty();) {
    if (large && work >= tasksPerRemovalStep) {
      account.touch(Part::job, "", job.id);
      account.timeline.schedule(job.transition, Duration::zero());
      return;
    }
    if (job.tasks.empty()) {
      removeFromFirstDisk(account, job);
      work += tasksPerRemovalStep;
    } else {
      removeFirstTask(account, job);
      ++work;
    }
  }
  assert(job.placed.empty() && job.pendingReleases == 0 && job.backlog == nullptr);
  if (job.schedule != nullptr) {
    job.schedule->jobs.erase(job.id);
    reviewScheduleSoon(account, *job.schedule);
  }
  account.report(RecordKind::job, "", job.id, "removed");
  account.jobs.erase(account.jobs.find(job.id));
}

Job& openJob(Account& account, const std::string& id, JobSpec spec, Schedule* schedule) {
  Job& job = account.jobs[id];
  job.id = id;
  job.serial = account.nextSerial();
  job.spec = std::move(spec);
  job.queuedUnder =
      schedule != nullptr ? atLeast(account, schedule->queuedUnder) : currentProtection(account);
  job.schedule = schedule;
  job.directory = "workitems/" + (schedule != nullptr ? schedule->id : id) + "/job-" +
                  std::to_string(schedule != nullptr ? schedule->jobsMade : 1);
  job.poolId = job.spec.poolId;
  job.created = job.life.since = account.now();
  job.modified = account.nextStamp();
  if (schedule != nullptr) {
    schedule->jobs.emplace(id, &job);
    schedule->currentJob = &job;
  }
  account.report(RecordKind::job, "", id, nameOf(job.life.state));

  job.schedulingError = acquireAutoPool(account, job);
  if (job.schedulingError) {
    setJobState(account, job, JobState::completed, job.schedulingError->code);
    retire(account, job);
    return job;
  }
  if (job.spec.manager) addManagerTask(account, job);
  enlistJob(account, job);
  limitWallClock(account, job);
  reviewJob(account, job);
  return job;
}

}  // namespace

void requireJobQuota(const Account& account) {
  if (account.activeJobsAndSchedules >= account.settings.quota.activeJobs) {
    throw BatchError(errors::activeJobAndScheduleQuotaReached);
  }
}

Job& addJob(Account& account, const std::string& id, JobSpec spec) {
  if (const auto existing = account.jobs.find(id); existing != account.jobs.end()) {
    if (existing->second.life.state != JobState::terminating) requireLive(existing->second);
    throw BatchError(errors::jobExists);
  }
  if (account.schedules.contains(id)) throw BatchError(errors::jobScheduleWithSameIdExists);
  requireJobQuota(account);
  ++account.activeJobsAndSchedules;
  return openJob(account, id, std::move(spec), nullptr);
}

void addScheduledJob(Account& account, Schedule& schedule) {
  openJob(account, schedule.jobId(++schedule.jobsMade), schedule.spec.job, &schedule);
  const auto old = schedule.jobs.find(schedule.jobId(schedule.jobsMade - jobsKeptPerSchedule));
  if (old != schedule.jobs.end()) deleteJob(account, *old->second, /*force=*/true);
}

void updateJob(Account& account, Job& job, JobSpec spec) {
  requireLive(job);
  if (job.spec.terminateWhenTasksComplete && !spec.terminateWhenTasksComplete) {
    throw invalidProperty("onAllTasksComplete", "noaction",
                          "Automatic termination cannot be turned off once it is on");
  }
  if (spec.autoPool && !job.spec.autoPool) {
    throw invalidSetting("autoPoolSpecification", "An existing job cannot be given an auto pool");
  }
  const bool moves = !spec.autoPool && !equalNoCase(spec.poolId, job.poolId);
  if (moves && job.life.state != JobState::disabled) {
    throw invalidState("The pool of a job can be changed only while the job is disabled");
  }

  delistJob(account, job);
  if (moves) {
    releaseAutoPool(account, job);
    job.poolId = spec.poolId;
  }
  job.spec = std::move(spec);
  job.queuedUnder = atLeast(account, job.queuedUnder);
  job.modified = account.nextStamp();
  account.report(RecordKind::job, "", job.id, "updated");
  enlistJob(account, job);
  limitWallClock(account, job);
  reviewJob(account, job);
}

void applyBatchAiRules(Account& account, Job& job) {
  job.hasBatchAiRules = true;
  account.touch(Part::job, "", job.id);
}

void enableJob(Account& account, Job& job) {
  requireLive(job);
  if (job.life.state == JobState::active || job.life.state == JobState::enabling) return;
  if (!job.placed.empty()) throw invalidState("The job is being disabled");
  job.modified = account.nextStamp();
  setJobState(account, job, JobState::enabling);
  account.beginTransition(job.transition, &Delays::jobEnable);
  reviewJob(account, job);
}

void limitWallClock(Account& account, Job& job) {
  account.timeline.scheduleDeadline(job.wallClock, after(job.created, job.spec.maxWallClock));
}

void finishTransition(Account& account, Job& job) {
  if (job.life.state == JobState::enabling) {
    setJobState(account, job, JobState::active);
    reviewJob(account, job);
  } else if (job.life.state == JobState::disabling) {
    setJobState(account, job, JobState::disabled);
  } else if (job.life.state == JobState::terminating) {
    setJobState(account, job, JobState::completed);
    retire(account, job);
  } else {
    removeJob(account, job);
  }
}

void reviewScheduleSoon(Account& account, Schedule& schedule) {
  const ScheduleState state = schedule.life.state;
  account.touch(Part::schedule, "", schedule.id);
  schedule.timer.cancel();
  if (schedule.live()) {
    account.timeline.schedule(schedule.timer, Duration::zero());
  } else if (state == ScheduleState::terminating && schedule.currentJob == nullptr) {
    account.beginTransition(schedule.timer, &Delays::scheduleTerminate);
  } else if (state == ScheduleState::deleting && schedule.jobs.empty()) {
    account.beginTransition(schedule.timer, &Delays::scheduleDeletion);
  }
}

}  // namespace batchite::scheduler
