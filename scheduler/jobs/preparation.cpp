#include "scheduler/jobs/preparation.hpp"

#include <algorithm>
#include <cassert>
#include <functional>
#include <string>
#include <utility>

#include "scheduler/jobs/job_states.hpp"
#include "scheduler/runs/special_tasks.hpp"
#include "scheduler/tasks/eligibility.hpp"
#include "scheduler/tasks/offers.hpp"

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
  node.unsettledJobs.emplace(job.serial, &job);
  runSpecialTask(account, RunKind::preparation, node, &job, entry.preparation);
}

bool waitsForPreparation(const Task& task) {
  const Job& job = *task.job;
  if (!job.spec.preparation || !job.spec.preparation->waitForSuccess) return false;
  return std::ranges::any_of(
      task.nodes(), [&](const Node* node) { return job.nodes.at(node->id).preparation.running(); });
}

void reviewBar(Account& account, Job& job, Node& node) {
  const bool barred = job.live() && preparationFailed(job, node) && node.disk->node != nullptr;
  if (std::exchange(job.nodes.at(node.id).barred, barred) == barred) return;
  job.barredNodes ^= std::hash<std::string>()(node.id);
  node.barredJobs ^= std::hash<std::string>()(job.id);
  offerSlots(account, node);
  offerTasks(account, job);
}

void beginReleases(Account& account, Job& job) {
  for (auto& [nodeId, entry] : job.nodes) {
    if (entry.barred) reviewBar(account, job, *entry.disk->node);
    killSpecialTask(account, entry.preparation);
    entry.releasePending = job.spec.release && entry.prepared;
    if (entry.releasePending) ++job.pendingReleases;
    if (Node* node = entry.disk->node) node->unsettledJobs.emplace(job.serial, &job);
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
  for (const auto& [serial, job] : std::exchange(node.unsettledJobs, {})) {
    JobOnNode& entry = job->nodes.at(node.id);
    const bool isDue = entry.preparation.running() ||
                       (!entry.preparation.failed() && job->spec.preparation->rerunAfterReboot);
    if (isDue && !std::exchange(entry.prepareAgain, true)) {
      account.touch(Part::preparation, job->id, node.id);
    }
    killSpecialTask(account, entry.preparation);
    if (entry.release) killSpecialTask(account, *entry.release);
    advanceRelease(account, *job, entry);
    if (entry.releasePending) node.unsettledJobs.emplace(serial, job);
  }
}

void resumeReleases(Account& account, Node& node) {
  for (const auto& [serial, job] : node.unsettledJobs) {
    advanceRelease(account, *job, job->nodes.at(node.id));
  }
}

void forgetPreparations(Account& account, Node& node) {
  node.unsettledJobs.clear();
  for (const auto& [serial, job] : std::exchange(node.preparedJobs, {})) {
    reviewBar(account, *job, node);
    closeRelease(account, *job, job->nodes.at(node.id));
  }
}

}  // namespace batchite::scheduler
