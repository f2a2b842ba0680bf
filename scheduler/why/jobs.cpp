#include <algorithm>
#include <map>
#include <optional>
#include <string_view>
#include <tuple>
#include <utility>

#include <fmt/format.h>

#include "scheduler/faults/transfer_faults.hpp"
#include "scheduler/rest.hpp"
#include "scheduler/runs/process_limit.hpp"
#include "scheduler/runs/runs.hpp"
#include "scheduler/tasks/eligibility.hpp"
#include "scheduler/tasks/task_queues.hpp"
#include "scheduler/why/blockage.hpp"
#include "scheduler/why/explanations.hpp"
#include "scheduler/why/phrases.hpp"
#include "scheduler/why/queue.hpp"

namespace batchite::scheduler {
namespace {

// Bound an answer, whatever the size of the account.
constexpr std::size_t maxBlockagesPerCause = 5;
constexpr std::size_t maxExplainedJobs = 100;

std::optional<Location> directoryOf(const Task& task) {
  if (!task.execution.start || task.cleanedUp || task.disk->node == nullptr) return std::nullopt;
  return Location{task.disk->name, taskDirectory(*task.job, task.spec.id)};
}

/// Says which tasks it is about.
Explanation about(const Task& task, std::int64_t tasks, Explanation explanation) {
  explanation.pool.clear();
  explanation.job = task.job->id;
  explanation.task = task.spec.id;
  explanation.tasks = tasks;
  return explanation;
}

Explanation explainCompletedJob(const Job& job) {
  if (job.schedulingError) {
    return {Cause::jobCompleted, Outlook::stuck,
            fmt::format("Job {} could not start: {}.", job.id, why::describe(*job.schedulingError)),
            "Correct that, and add the job again."};
  }
  std::string cause = fmt::format("Job {} has completed ({}).", job.id,
                                  job.terminateReason.value_or("no reason given"));
  if (job.counts.active == 0) return {Cause::jobCompleted, Outlook::fine, std::move(cause)};
  return {Cause::jobCompleted, Outlook::stuck,
          fmt::format("{} It leaves {} active for good.", cause,
                      why::counted(job.counts.active, "task")),
          "Add them to a new job."};
}

/// For a job that is not active, and so starts no task.
Explanation explainJobState(const Account& account, const Job& job) {
  const JobState state = job.life.state;
  if (state == JobState::completed) return explainCompletedJob(job);
  std::string cause = fmt::format("Job {} is {}.", job.id, nameOf(state));
  if (state == JobState::disabled || state == JobState::disabling) {
    return {Cause::jobDisabled, Outlook::stuck, std::move(cause), "Enable the job."};
  }
  std::string cure = "Wait for what still runs to end.";
  if (job.pendingReleases > 0) {
    cure =
        fmt::format("Wait for its release task on {}.", why::counted(job.pendingReleases, "node"));
  } else if (job.transition.isSet()) {
    cure = fmt::format("Wait: that ends {}.", why::dueIn(account, job.transition.due()));
  }
  return {job.live() ? Cause::jobDisabled : Cause::jobEnding, Outlook::waiting, std::move(cause),
          std::move(cure)};
}

Explanation explainExpired(const Task& task) {
  return {
      Cause::lifetimeOver, Outlook::stuck,
      fmt::format("Task {} was unfinished after 180 days, so it was stopped and keeps its state.",
                  task.spec.id),
      "Delete it, and add it again."};
}

Cause stageOf(const Account& account, const Task& placed) {
  if (hasExpired(account, placed)) return Cause::lifetimeOver;
  if (placed.life.state == TaskState::preparing) return Cause::preparing;
  if (std::ranges::any_of(placed.extras->subtasks, &Subtask::running)) return Cause::coordinating;
  return isHeld(account, placed.run) ? Cause::processLimit : Cause::running;
}

/// Empty if it waits for a process, and not for the clock.
std::string whatRunAwaits(const Account& account, const Run& run) {
  if (run.finish.due() == never) return "";
  const std::string when = why::dueIn(account, run.finish.due()) + " of the emulator's time.";
  if (run.delayed) return "A throttleDownload fault holds its files. Its command starts " + when;
  if (awaitsThrottledUploads(run))
    return "Its command has ended, but a throttleUpload fault holds it. It ends " + when;
  if (!run.planned.exitCode) return "Its command cannot start, and this attempt fails " + when;
  return "It is simulated, and ends " + when;
}

Explanation explainPlaced(const Account& account, const Task& task) {
  const Cause stage = stageOf(account, task);
  if (stage == Cause::lifetimeOver) return explainExpired(task);
  if (stage == Cause::coordinating) {
    return {
        stage, Outlook::waiting,
        fmt::format(
            "The coordination command of task {} is still running on {}.", task.spec.id,
            why::counted(std::ranges::count_if(task.extras->subtasks, &Subtask::running), "node")),
        "It has to exit before the task's command starts, so put any server in the background."};
  }
  if (stage == Cause::processLimit) {
    return {stage, Outlook::waiting,
            fmt::format("Task {} has a node, but its command is held back: maxProcesses is {}.",
                        task.spec.id, account.settings.maxProcesses),
            "Wait for another command to end, or raise that option."};
  }
  if (stage == Cause::preparing) {
    return {Cause::preparing, Outlook::waiting,
            fmt::format("Task {} has a node, where the job's preparation task is still running.",
                        task.spec.id),
            "Wait for that to end."};
  }
  const auto run = account.runs.find(task.run);
  const int retries = task.execution.retries;
  return {
      Cause::running, Outlook::fine,
      fmt::format("Task {} has been running since {}{}.", task.spec.id, formatTime(task.life.since),
                  retries > 0 ? ", after " + why::counted(retries, "earlier attempt") : ""),
      run != account.runs.end() ? whatRunAwaits(account, run->second) : ""};
}

Explanation explainCompleted(const Task& task) {
  if (!task.execution.failure) {
    return {Cause::succeeded, Outlook::fine, fmt::format("Task {} succeeded.", task.spec.id)};
  }
  const std::optional<Location> directory = directoryOf(task);
  const bool noProgram = task.execution.failure->code == "CommandProgramNotFound";
  return {
      Cause::failed, Outlook::stuck,
      fmt::format(
          "Task {} {}.{}{}", task.spec.id, why::howItFailed(task.execution),
          noProgram ? fmt::format(" Its command is `{}`.", task.spec.commandLine.view()) : "",
          task.execution.start && !directory ? " Its files are gone." : ""),
      why::cureFor(task.execution,
                   task.job->live() ? "Remove the cause, then reactivate the task or add it again."
                                    : "Remove the cause, then add the task to a new job."),
      directory};
}

Explanation explainUnblocked(const Account& account, const Task& task) {
  if (task.life.state == TaskState::completed) return explainCompleted(task);
  if (task.placed()) return explainPlaced(account, task);
  if (task.job->life.state != JobState::active) return explainJobState(account, *task.job);
  return task.wait == Wait::expired ? explainExpired(task) : why::explainQueued(account, task);
}

Explanation explainBlocked(const Account& account, const Task& task,
                           const why::Blockage& blockage) {
  const std::string id =
      blockage.culprit != nullptr ? blockage.culprit->spec.id : why::idOf(blockage.dependency);
  const std::string& dependent = blockage.dependent->spec.id;
  const std::string lead = fmt::format(
      "Task {} depends{} on task {}", task.spec.id,
      blockage.dependent == &task ? "" : fmt::format(", through task {},", dependent), id);
  if (blockage.code == Cause::dependencyMissing) {
    return {blockage.code, Outlook::stuck,
            fmt::format("{}, which job {} does not have.", lead, task.job->id),
            fmt::format("Add task {}, or add task {} again with its dependsOn corrected.", id,
                        dependent)};
  }
  if (blockage.code == Cause::dependencyCircular) {
    return {blockage.code, Outlook::stuck,
            fmt::format("{}, which in turn waits for task {}.", lead, dependent),
            fmt::format("Delete task {}, and add it again without that dependency.", dependent)};
  }
  const Task& culprit = *blockage.culprit;
  if (blockage.code == Cause::dependencyFailed) {
    return {
        blockage.code, Outlook::stuck,
        fmt::format("{}, which {}.", lead,
                    culprit.execution.failure ? why::howItFailed(culprit.execution)
                                              : "succeeded, but with a dependencyAction of block"),
        why::cureFor(
            culprit.execution,
            fmt::format(
                "Run task {} again, or give it exit conditions whose dependencyAction is satisfy.",
                id)),
        directoryOf(culprit)};
  }
  Explanation upstream = explainUnblocked(account, culprit);
  if (upstream.outlook != Outlook::stuck) {
    return {blockage.code, Outlook::waiting,
            fmt::format("{}, which is still {}.", lead, nameOf(culprit.life.state)),
            "Wait for that task to succeed."};
  }
  upstream.code = blockage.code;
  upstream.cause = fmt::format("{}, which cannot start. {}", lead, upstream.cause);
  return upstream;
}

/// Groups the blocked tasks by what they wait for in the end. All that only wait are one group.
void addBlocked(Explanations& found, const Account& account, const Job& job) {
  struct Group {
    const Task* example;
    why::Blockage blockage;
    std::int64_t tasks = 0;
  };
  std::map<Cause, ById<Group>> groups;
  why::BlockageTracer tracer(job);
  for (const auto& [key, task] : job.dependents) {
    const why::Blockage blockage = tracer.trace(*task);
    ById<Group>& alike = groups[blockage.code];
    const std::string root =
        blockage.code == Cause::dependencyPending ? "" : why::idOf(blockage.dependency);
    if (alike.size() == maxBlockagesPerCause && !alike.contains(root)) {
      ++alike.rbegin()->second.tasks;
    } else {
      ++alike.try_emplace(root, Group{blockage.dependent, blockage}).first->second.tasks;
    }
  }
  for (const auto& [code, alike] : groups) {
    for (const auto& [root, group] : alike) {
      found.push_back(about(*group.example, group.tasks,
                            explainBlocked(account, *group.example, group.blockage)));
    }
  }
}

/// For `tasks` tasks that are alike, if there are any. Looks for the first.
void addAlike(Explanations& found, const Account& account, const Job& job, std::int64_t tasks,
              const auto& belongs) {
  if (tasks == 0) return;
  const auto first =
      std::ranges::find_if(job.tasks, [&](const auto& entry) { return belongs(entry.second); });
  found.push_back(about(first->second, tasks, explainUnblocked(account, first->second)));
}

void addQueued(Explanations& found, const Account& account, const Job& job) {
  const auto add = [&](const Task& task, std::int64_t tasks) {
    Explanation next = about(task, tasks, why::explainQueued(account, task));
    const auto same = std::ranges::find(found, next.cause, &Explanation::cause);
    if (same == found.end()) {
      found.push_back(std::move(next));
    } else {
      same->tasks += tasks;
    }
  };
  if (managerWaits(job)) add(*job.manager, 1);
  for (const auto& [shape, queue] : job.ready) add(*queue.begin()->second, std::ssize(queue));
  addAlike(found, account, job, job.counts.awaitingPickup,
           [](const Task& task) { return task.wait == Wait::pickup; });
  addAlike(found, account, job, job.counts.blocked - std::ssize(job.dependents),
           [](const Task& task) { return task.wait == Wait::expired; });
}

void addPlaced(Explanations& found, const Account& account, const Job& job) {
  std::map<Cause, std::pair<const Task*, std::int64_t>> groups;
  for (const auto& [serial, task] : job.placed) {
    ++groups.try_emplace(stageOf(account, *task), task, 0).first->second.second;
  }
  for (const auto& [stage, group] : groups) {
    found.push_back(about(*group.first, group.second, explainPlaced(account, *group.first)));
  }
}

bool hasFailed(const Task& task) {
  return task.life.state == TaskState::completed && task.execution.failure;
}

/// One explanation for each way of failing, of which there can be only some hundreds.
void addFailed(Explanations& found, const Job& job) {
  if (job.counts.failed == 0) return;
  using Way = std::tuple<std::string_view, std::optional<int>, std::string_view>;
  std::map<Way, std::pair<const Task*, std::int64_t>> groups;
  for (const auto& [id, task] : job.tasks) {
    if (!hasFailed(task)) continue;
    const Way way{task.execution.failure->code, task.execution.exitCode,
                  task.execution.failure->advice};
    ++groups.try_emplace(way, &task, 0).first->second.second;
  }
  for (const auto& [way, group] : groups) {
    found.push_back(about(*group.first, group.second, explainCompleted(*group.first)));
  }
}

/// All but the blocked and the completed tasks.
Explanations explainProgress(const Account& account, const Job& job) {
  Explanations found;
  if (job.life.state == JobState::active) {
    addQueued(found, account, job);
  } else {
    Explanation& state = found.emplace_back(explainJobState(account, job));
    state.job = job.id;
    state.tasks = job.counts.active;
  }
  addPlaced(found, account, job);
  return found;
}

Explanation explainIdleJob(const Account& account, const Job& job) {
  Explanation idle{.job = job.id, .tasks = job.counts.succeeded};
  idle.code = job.tasks.empty() ? Cause::noTasks : Cause::succeeded;
  idle.cause = fmt::format("Job {} has {}.", job.id,
                           job.tasks.empty() ? "no tasks" : "only tasks that succeeded");
  idle.cure = job.autoTermination.isSet()
                  ? fmt::format("It ends {}.", why::dueIn(account, job.autoTermination.due()))
                  : "It stays active until it is terminated.";
  return idle;
}

/// Leaves out what has been said, since many jobs may wait for one pool.
void addPoolTroubles(Explanations& found, const Account& account, const Pool& pool) {
  for (Explanation& trouble : explain(account, pool)) {
    const auto says = [&](const Explanation& other) {
      return other.cause.ends_with(trouble.cause);
    };
    if (trouble.outlook != Outlook::fine && std::ranges::none_of(found, says))
      found.push_back(std::move(trouble));
  }
}

/// Only a job that has something to tell counts towards the limit.
Explanations explainJobsThat(const Account& account, const auto& matters, bool onlyStuck) {
  Explanations found;
  std::size_t explained = 0;
  for (const auto& [id, job] : account.jobs) {
    if (!matters(job)) continue;
    const std::size_t before = found.size();
    // The caller adds each pool's own, once.
    for (Explanation& explanation : explain(account, job)) {
      if (explanation.pool.empty() && (!onlyStuck || explanation.outlook == Outlook::stuck))
        found.push_back(std::move(explanation));
    }
    if (found.size() > before && ++explained == maxExplainedJobs) break;
  }
  return found;
}

}  // namespace

Explanation explain(const Account& account, const Task& task) {
  const bool blocked = task.wait == Wait::dependency && task.job->life.state == JobState::active;
  return about(task, 1,
               blocked ? explainBlocked(account, task, why::BlockageTracer(*task.job).trace(task))
                       : explainUnblocked(account, task));
}

Explanations explain(const Account& account, const Job& job) {
  Explanations found = explainProgress(account, job);
  if (job.life.state == JobState::active) addBlocked(found, account, job);
  addFailed(found, job);
  if (const auto pool = account.pools.find(job.poolId);
      pool != account.pools.end() && canStartTask(job)) {
    addPoolTroubles(found, account, pool->second);
  }
  if (found.empty()) found.push_back(explainIdleJob(account, job));
  why::sortByUrgency(found);
  return found;
}

Explanation summarize(const Account& account, const Job& job) {
  Explanations found = explainProgress(account, job);
  if (found.empty() && !job.dependents.empty())
    return explain(account, *job.dependents.begin()->second);
  if (found.empty()) addAlike(found, account, job, job.counts.failed, hasFailed);
  if (found.empty()) return explainIdleJob(account, job);
  return std::move(*std::ranges::min_element(found, {}, &Explanation::outlook));
}

Explanations explainUnrest(const Account& account, const Pool* only) {
  const auto restless = [&](const Job& job) {
    return (only == nullptr || equalNoCase(job.poolId, only->id)) && unrest(job);
  };
  Explanations found = explainJobsThat(account, restless, /*onlyStuck=*/false);
  for (const auto& [id, pool] : account.pools) {
    if ((only == nullptr || only == &pool) && unrest(account, pool))
      addPoolTroubles(found, account, pool);
  }
  why::sortByUrgency(found);
  return found;
}

Explanations explainStuck(const Account& account) {
  const auto mayBeStuck = [&](const Job& job) {
    if (job.schedulingError) return true;
    return job.live() && (job.counts.failed > 0 || job.counts.blocked > 0 ||
                          summarize(account, job).outlook == Outlook::stuck);
  };
  Explanations found = explainJobsThat(account, mayBeStuck, /*onlyStuck=*/true);
  for (const auto& [id, pool] : account.pools) addPoolTroubles(found, account, pool);
  // An empty pool is no trouble until a task waits for it, and then that task's job has said so.
  std::erase_if(found, [](const Explanation& explanation) {
    return explanation.outlook != Outlook::stuck ||
           (!explanation.pool.empty() &&
            (explanation.code == Cause::noNodes || explanation.code == Cause::poolDeleting));
  });
  return found;
}

}  // namespace batchite::scheduler
