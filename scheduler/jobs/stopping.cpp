#include "scheduler/jobs/stopping.hpp"

#include <string>
#include <utility>
#include <vector>

#include "scheduler/errors.hpp"
#include "scheduler/jobs/job_states.hpp"
#include "scheduler/jobs/preparation.hpp"
#include "scheduler/tasks/attempts.hpp"
#include "scheduler/tasks/offers.hpp"

namespace batchite::scheduler {
namespace {

void evictAll(Account& account, Job& job, Deallocation option) {
  std::vector<Task*> tasks;
  tasks.reserve(job.placed.size());
  for (const auto& [serial, task] : job.placed) tasks.push_back(task);
  evictTasks(account, std::move(tasks), option);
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
  // Ending the job's last task may have set this timer too early, before any release task had
  // begun.
  job.transition.cancel();
  reviewJob(account, job);
}

}  // namespace

void disableJob(Account& account, Job& job, Deallocation option) {
  requireLive(job);
  if (job.life.state == JobState::enabling) throw invalidState("The job is being enabled");
  if (job.life.state == JobState::disabled) return;
  job.modified = account.nextStamp();
  setJobState(account, job, JobState::disabling);
  evictAll(account, job, option);
  reviewJob(account, job);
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

}  // namespace batchite::scheduler
