#include "scheduler/jobs/preparation.hpp"

#include <algorithm>
#include <cassert>
#include <utility>

#include "scheduler/jobs/job_states.hpp"
#include "scheduler/runs/special_tasks.hpp"

namespace batchite::scheduler {
namespace {

/// Runs a pending release now, leaves it until the node has rebooted, or gives it up.
void advanceRelease(Account& account, Job& job, JobOnNode& entry) {
  if (!entry.releasePending) return;
  Node* node = entry.disk->node;
  if (node != nullptr && node->online) {
    runSpecialTask(account, RunKind::release, *node, &job, entry.release.emplace());
  } else if (node == nullptr || node->state != NodeState::rebooting) {
    closeRelease(account, job, entry);
  }
}

}  // namespace

void prepareNode(Account& account, Job& job, Node& node) {
  if (!job.spec.preparation) return;
  const JobOnNode& last = job.nodes[node.id];
  if (last.disk == node.disk && !last.prepareAgain) return;
  const bool prepared = last.prepared && last.disk == node.disk;
  job.nodes.erase(node.id);
  JobOnNode& entry = job.nodes[node.id];
  entry.disk = node.disk;
  entry.prepared = prepared;
  node.preparedJobs.emplace(job.serial, &job);
  runSpecialTask(account, RunKind::preparation, node, &job, entry.preparation);
}

bool waitsForPreparation(const Task& task) {
  const Job& job = *task.job;
  if (!job.spec.preparation || !job.spec.preparation->waitForSuccess) return false;
  return std::ranges::any_of(
      task.nodes(), [&](const Node* node) { return job.nodes.at(node->id).preparation.running(); });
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

void closeRelease(Account& account, Job& job, JobOnNode& entry) {
  if (!std::exchange(entry.releasePending, false)) return;
  account.touch(Part::preparation, job.id, entry.disk->nodeId);
  if (entry.release) killSpecialTask(account, *entry.release);
  assert(job.pendingReleases > 0);
  --job.pendingReleases;
  reviewJob(account, job);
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
