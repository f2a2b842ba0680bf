#include "scheduler/jobs/jobs.hpp"

#include <utility>
#include <vector>

#include "scheduler/errors.hpp"
#include "scheduler/jobs/preparation.hpp"
#include "scheduler/jobs/schedules.hpp"
#include "scheduler/pools/auto_pools.hpp"
#include "scheduler/tasks/attempts.hpp"
#include "scheduler/tasks/lifetime.hpp"
#include "scheduler/tasks/placement.hpp"
#include "scheduler/tasks/retention.hpp"
#include "scheduler/tasks/task_queues.hpp"
#include "scheduler/tasks/tasks.hpp"

namespace batchite::scheduler {
namespace {

// A job with no tasks counts as done, so its client needs time to add some, whatever the timing.
constexpr Duration autoTerminationGrace = std::chrono::seconds(2);
constexpr const char* allTasksComplete = "AllTasksComplete";

constexpr std::size_t mostRemovedAtOnce = 100;
constexpr int tasksPerRemovalStep = 8;
// Not Azure's: a schedule on a fast clock would otherwise fill the machine's memory.
constexpr int jobsKeptPerSchedule = 10'000;

void setJobState(Account& account, Job& job, JobState state, std::string detail = {}) {
  const JobState old = job.life.state;
  const bool passing =
      old == JobState::disabling || old == JobState::enabling || old == JobState::terminating;
  if (state != old) job.life.enter(state, account.now(), passing);
  job.transition.cancel();
  account.report(RecordKind::job, "", job.id, nameOf(state), std::move(detail));
}

void evictAll(Account& account, Job& job, Deallocation option) {
  std::vector<Task*> tasks;
  tasks.reserve(job.placed.size());
  for (const auto& [serial, task] : job.placed) tasks.push_back(task);
  evictTasks(account, std::move(tasks), option);
}

auto endsJobFor(Account& account, Job& job, const char* reason) {
  return [&account, &job, reason] { terminateJob(account, job, reason); };
}

void limitWallClock(Account& account, Job& job) {
  account.timeline.scheduleDeadline(job.wallClock, after(job.created, job.spec.maxWallClock),
                                    endsJobFor(account, job, "MaxWallClockTimeExpiry"));
}

/// Tells a job to end. Tasks that have not started stay `active` for good.
void windDown(Account& account, Job& job, JobState state, bool force) {
  const bool wasLive = job.live();
  job.modified = account.nextStamp();
  setJobState(account, job, state, job.terminateReason.value_or(""));
  if (wasLive) {
    job.wallClock.cancel();
    job.autoTermination.cancel();
    delistJob(account, job);
    evictAll(account, job, Deallocation::terminate);
    beginReleases(account, job);
  }
  job.forced = force;
  if (force) abandonReleases(account, job);
  // Ending its last task may have set the timer before any release had begun.
  job.transition.cancel();
  reviewJob(account, job);
}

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
  job.tasks.erase(job.tasks.begin());
}

void removeFromFirstDisk(Account& account, Job& job) {
  const auto entry = job.disks.extract(job.disks.begin());
  Node* node = entry.mapped()->node;
  if (node == nullptr) return;
  node->preparedJobs.erase(job.serial);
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
      account.timeline.schedule(job.transition, Duration::zero(),
                                [&account, &job] { removeJob(account, job); });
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
  if (job.schedule != nullptr) {
    job.schedule->jobs.erase(job.id);
    reviewScheduleSoon(account, *job.schedule);
  }
  account.report(RecordKind::job, "", job.id, "removed");
  account.jobs.erase(account.jobs.find(job.id));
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

void finishTransitionAfter(Account& account, Job& job, Duration wait) {
  account.timeline.schedule(job.transition, wait,
                            [&account, &job] { finishTransition(account, job); });
}

void reviewAutoTermination(Account& account, Job& job) {
  const bool done = job.counts.active == 0 && job.counts.running == 0;
  if (!job.live() || !job.spec.terminateWhenTasksComplete || !done) {
    job.autoTermination.cancel();
  } else if (!job.autoTermination.isSet()) {
    account.timeline.scheduleDeadline(job.autoTermination, account.now() + autoTerminationGrace,
                                      endsJobFor(account, job, allTasksComplete));
  }
}

Job& openJob(Account& account, const std::string& id, JobSpec spec, Schedule* schedule) {
  Job& job = account.jobs[id];
  job.id = id;
  job.serial = account.nextSerial();
  job.spec = std::move(spec);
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

void requireUndeleted(const Job& job) {
  if (job.life.state == JobState::deleting) throw BatchError(errors::jobBeingDeleted);
}

void requireLive(const Job& job) {
  requireUndeleted(job);
  if (job.life.state == JobState::terminating) throw BatchError(errors::jobBeingTerminated);
  if (job.life.state == JobState::completed) throw BatchError(errors::jobCompleted);
}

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
  job.modified = account.nextStamp();
  account.report(RecordKind::job, "", job.id, "updated");
  enlistJob(account, job);
  limitWallClock(account, job);
  reviewJob(account, job);
}

void disableJob(Account& account, Job& job, Deallocation option) {
  requireLive(job);
  if (job.life.state == JobState::enabling) throw invalidState("The job is being enabled");
  if (job.life.state == JobState::disabled) return;
  job.modified = account.nextStamp();
  setJobState(account, job, JobState::disabling);
  evictAll(account, job, option);
  reviewJob(account, job);
}

void enableJob(Account& account, Job& job) {
  requireLive(job);
  if (job.life.state == JobState::active || job.life.state == JobState::enabling) return;
  if (!job.placed.empty()) throw invalidState("The job is being disabled");
  job.modified = account.nextStamp();
  setJobState(account, job, JobState::enabling);
  finishTransitionAfter(account, job, account.delays().jobEnable);
}

void terminateJob(Account& account, Job& job, std::string reason, bool force) {
  // Forcing is the way out for a job that is stuck.
  if (!force || job.life.state != JobState::terminating) requireLive(job);
  if (!job.terminateReason) job.terminateReason = std::move(reason);
  windDown(account, job, JobState::terminating, force);
}

void deleteJob(Account& account, Job& job, bool force) {
  if (!force) requireUndeleted(job);
  windDown(account, job, JobState::deleting, force);
}

void reviewJob(Account& account, Job& job) {
  account.touch(Part::job, "", job.id);
  if (job.schedule != nullptr) account.touch(Part::schedule, "", job.schedule->id);
  offerTasks(account, job);
  reviewAutoTermination(account, job);
  watchJobAge(account, job);
  if (job.transition.isSet() || !job.placed.empty() || job.pendingReleases > 0) return;

  const Delays delays = job.forced ? Delays{} : account.delays();
  if (job.life.state == JobState::disabling) {
    finishTransitionAfter(account, job, delays.jobDisable);
  } else if (job.life.state == JobState::terminating) {
    finishTransitionAfter(account, job, delays.jobTerminate);
  } else if (job.life.state == JobState::deleting) {
    finishTransitionAfter(account, job, delays.jobDeletion);
  }
}

void rearmJob(Account& account, Job& job) {
  if (job.live()) limitWallClock(account, job);
  watchJobAge(account, job);
  account.timeline.rearm(job.autoTermination, endsJobFor(account, job, allTasksComplete));
  account.timeline.rearm(job.transition, [&account, &job] { finishTransition(account, job); });
}

}  // namespace batchite::scheduler
