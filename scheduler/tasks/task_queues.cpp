#include "scheduler/tasks/task_queues.hpp"

#include <cassert>
#include <string>
#include <string_view>
#include <utility>

#include "scheduler/diagnostics.hpp"
#include "scheduler/tasks/dependencies.hpp"
#include "scheduler/tasks/offers.hpp"

namespace batchite::scheduler {
namespace {

void tally(TaskCounts& counts, const Task& task, int weight) {
  if (task.life.state == TaskState::completed) {
    (task.execution.failure ? counts.failed : counts.succeeded) += weight;
  } else {
    (task.placed() ? counts.running : counts.active) += weight;
  }
  if (task.wait == Wait::pickup) counts.awaitingPickup += weight;
  if (task.wait == Wait::dependency || task.wait == Wait::expired) counts.blocked += weight;
}

void setWait(Task& task, Wait wait) {
  countTask(task, -1);
  task.wait = wait;
  countTask(task, 1);
}

std::pair<int, int> shapeOf(const Task& task) {
  return {task.spec.slots, task.spec.details->instances};
}

}  // namespace

void reportTask(Account& account, const Task& task, std::string_view event, std::string detail) {
  account.report(RecordKind::task, task.job->id, task.spec.id, event, std::move(detail));
}

void countTask(const Task& task, int sign) {
  tally(task.job->counts, task, sign);
  tally(task.job->slotCounts, task, sign * task.spec.slots);
}

void setTaskState(Account& account, Task& task, TaskState state, std::string detail) {
  countTask(task, -1);
  task.life.enter(state, account.now());
  countTask(task, 1);
  reportTask(account, task, nameOf(state), std::move(detail));
}

void awaitPickup(Account& account, Task& task) {
  // `unobservedDelays` does not apply: the task itself waits for its pickup, which would end it at
  // once.
  const Duration pickup = account.settings.delays.taskPickup;
  if (pickup == Duration::zero()) {
    enqueue(account, task);
    return;
  }
  setWait(task, Wait::pickup);
  account.timeline.schedule(task.timer, pickup);
}

bool hasExpired(const Account& account, const Task& task) {
  return account.now() >= after(task.created, taskLifetime);
}

void watchTaskAge(Account& account, Task& task) {
  if (!task.job->aged || task.life.state == TaskState::completed || task.wait == Wait::pickup ||
      task.wait == Wait::expired || task.timer.isSet()) {
    return;
  }
  account.timeline.scheduleDeadline(task.timer, after(task.created, taskLifetime));
  account.touch(Part::task, task.job->id, task.spec.id);
}

void enqueue(Account& account, Task& task) {
  assert(task.life.state == TaskState::active);
  Job& job = *task.job;
  if (hasExpired(account, task)) {
    setWait(task, Wait::expired);
  } else {
    setWait(task, blockOnNextDependency(task) ? Wait::dependency : Wait::slots);
  }
  watchTaskAge(account, task);
  task.readySince = account.now();
  account.touch(Part::task, job.id, task.spec.id);
  if (task.wait == Wait::slots && &task != job.manager) {
    job.ready[shapeOf(task)].emplace(task.serial, &task);
  }
  if (task.wait == Wait::slots) logIfTooLarge(account, task);
  offerTasks(account, job);
}

void dequeue(Task& task) {
  Job& job = *task.job;
  if (task.wait == Wait::pickup) {
    task.timer.cancel();
  } else if (task.wait == Wait::dependency) {
    job.dependents.erase(task.blockedOn);
  } else if (task.wait == Wait::slots && &task != job.manager) {
    const auto queue = job.ready.find(shapeOf(task));
    queue->second.erase(task.serial);
    if (queue->second.empty()) job.ready.erase(queue);
  }
  setWait(task, Wait::none);
}

}  // namespace batchite::scheduler
