#include "scheduler/jobs/preparation.hpp"

#include <algorithm>
#include <utility>
#include <vector>

#include "scheduler/jobs/jobs.hpp"
#include "scheduler/runs/runs.hpp"
#include "scheduler/runs/special_tasks.hpp"
#include "scheduler/tasks/attempts.hpp"

namespace batchite::scheduler {
namespace {

void endPreparation(Account& account, Job& job, Node& node, JobOnNode& entry) {
  entry.prepared = true;
  std::vector<Task*> waiting;
  for (Task* task : node.tasks) {
    if (task->job == &job && task->life.state == TaskState::preparing) waiting.push_back(task);
  }
  if (entry.preparation.failed()) {
    evictTasks(account, waiting, Deallocation::requeue);
    if (job.endsIfPreparationFails && job.live())
      terminateJob(account, job, "JobPreparationFailed");
  } else {
    for (Task* task : waiting) launchIfPrepared(account, *task);
  }
}

void closeRelease(Account& account, Job& job, JobOnNode& entry) {
  if (!std::exchange(entry.releasePending, false)) return;
  account.touch(Part::preparation, job.id, entry.disk->nodeId);
  if (entry.release) killSpecialTask(account, *entry.release);
  --job.pendingReleases;
  reviewJob(account, job);
}

/// Runs a pending release now, leaves it until the node has rebooted, or gives it up.
void advanceRelease(Account& account, Job& job, JobOnNode& entry) {
  if (!entry.releasePending) return;
  Node* node = entry.disk->node;
  if (node != nullptr && node->online) {
    runSpecialTask(account, RunKind::release, *node, &job, job.spec.release,
                   entry.release.emplace(),
                   [&account, &job, &entry] { closeRelease(account, job, entry); });
  } else if (node == nullptr || node->state != NodeState::rebooting) {
    closeRelease(account, job, entry);
  }
}

}  // namespace

void prepareNode(Account& account, Job& job, Node& node) {
  const std::shared_ptr<const SpecialTask>& task = job.spec.preparation;
  if (!task) return;
  JobOnNode& entry = job.nodes[node.id];
  if (entry.disk != node.disk || entry.prepareAgain) {
    entry = {.disk = node.disk, .prepared = entry.prepared && entry.disk == node.disk};
    node.preparedJobs.emplace(job.serial, &job);
    runSpecialTask(account, RunKind::preparation, node, &job, task, entry.preparation,
                   [&account, &job, &node, &entry] { endPreparation(account, job, node, entry); });
  }
}

bool waitsForPreparation(const Task& task) {
  const Job& job = *task.job;
  if (!job.spec.preparation || !job.spec.preparation->waitForSuccess) return false;
  return std::ranges::any_of(
      task.nodes(), [&](const Node* node) { return job.nodes.at(node->id).preparation.running(); });
}

bool preparationFailed(const Job& job, const Node& node) {
  if (!job.spec.preparation || !job.spec.preparation->waitForSuccess) return false;
  const auto found = job.nodes.find(node.id);
  if (found == job.nodes.end()) return false;
  const JobOnNode& entry = found->second;
  return entry.disk == node.disk && entry.preparation.failed() && !entry.prepareAgain;
}

void beginReleases(Account& account, Job& job) {
  for (auto& [nodeId, entry] : job.nodes) {
    killSpecialTask(account, entry.preparation);
    entry.releasePending = job.spec.release && entry.prepared;
    if (entry.releasePending) ++job.pendingReleases;
    account.touch(Part::preparation, job.id, nodeId);
  }
  for (auto& [nodeId, entry] : job.nodes) advanceRelease(account, job, entry);
}

void abandonReleases(Account& account, Job& job) {
  for (auto& [nodeId, entry] : job.nodes) closeRelease(account, job, entry);
}

void interruptPreparations(Account& account, Node& node) {
  for (const auto& [serial, job] : node.preparedJobs) {
    JobOnNode& entry = job->nodes.at(node.id);
    if (entry.preparation.running() ||
        (!entry.preparation.failed() && job->spec.preparation->rerunAfterReboot)) {
      entry.prepareAgain = true;
      account.touch(Part::preparation, job->id, node.id);
    }
    killSpecialTask(account, entry.preparation);
    if (entry.release) killSpecialTask(account, *entry.release);
    advanceRelease(account, *job, entry);
  }
}

void resumeReleases(Account& account, Node& node) {
  for (const auto& [serial, job] : node.preparedJobs) {
    advanceRelease(account, *job, job->nodes.at(node.id));
  }
}

void forgetPreparations(Account& account, Node& node) {
  for (const auto& [serial, job] : std::exchange(node.preparedJobs, {})) {
    closeRelease(account, *job, job->nodes.at(node.id));
  }
}

}  // namespace batchite::scheduler
