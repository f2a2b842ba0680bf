#include "scheduler/jobs/job_states.hpp"

#include <cassert>
#include <chrono>
#include <string>
#include <utility>

#include "scheduler/errors.hpp"
#include "scheduler/tasks/offers.hpp"

namespace batchite::scheduler {
namespace {

// A job with no tasks counts as done, so its client needs time to add some, whatever the timing.
constexpr Duration autoTerminationGrace = std::chrono::seconds(2);

void reviewAutoTermination(Account& account, Job& job) {
  const bool done = job.counts.active == 0 && job.counts.running == 0;
  if (!job.live() || !job.spec.terminateWhenTasksComplete || !done) {
    job.autoTermination.cancel();
  } else if (!job.autoTermination.isSet()) {
    account.timeline.scheduleDeadline(job.autoTermination, account.now() + autoTerminationGrace);
  }
}

void watchJobAge(Account& account, Job& job) {
  if (!job.live() || job.counts.active + job.counts.running == 0) {
    job.aging.cancel();
  } else if (!job.aged && !job.aging.isSet()) {
    account.timeline.scheduleDeadline(job.aging, after(job.created, taskLifetime));
  }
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

void setJobState(Account& account, Job& job, JobState state, std::string detail) {
  const JobState old = job.life.state;
  const bool passing =
      old == JobState::disabling || old == JobState::enabling || old == JobState::terminating;
  if (state != old) job.life.enter(state, account.now(), passing);
  job.transition.cancel();
  account.report(RecordKind::job, "", job.id, nameOf(state), std::move(detail));
}

void reviewJob(Account& account, Job& job) {
  account.touch(Part::jobProgress, "", job.id);
  if (job.schedule != nullptr) account.touch(Part::scheduleProgress, "", job.schedule->id);
  assert(job.counts.running == std::ssize(job.placed));
  offerTasks(account, job);
  reviewAutoTermination(account, job);
  watchJobAge(account, job);
  if (job.life.state == JobState::enabling && job.transition.place().yields &&
      job.counts.active > job.counts.blocked) {
    account.timeline.schedule(job.transition, Duration::zero());
  }
  if (job.transition.isSet() || !job.placed.empty() || job.pendingReleases > 0) return;

  if (job.forced && job.life.state != JobState::completed) {
    account.timeline.schedule(job.transition, Duration::zero());
  } else if (job.life.state == JobState::disabling) {
    account.beginTransition(job.transition, &Delays::jobDisable);
  } else if (job.life.state == JobState::terminating) {
    account.beginTransition(job.transition, &Delays::jobTerminate);
  } else if (job.life.state == JobState::deleting) {
    account.beginTransition(job.transition, &Delays::jobDeletion);
  }
}

}  // namespace batchite::scheduler
