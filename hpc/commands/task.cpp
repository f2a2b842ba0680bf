#include <algorithm>
#include <chrono>
#include <exception>
#include <filesystem>
#include <string>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sys/stat.h>
#include <unistd.h>

#include "hpc/batch/catch_up.hpp"
#include "hpc/batch/orders.hpp"
#include "hpc/batch/stored_text.hpp"
#include "hpc/batch/submission.hpp"
#include "hpc/batch/tasks.hpp"
#include "hpc/commands/commands.hpp"
#include "hpc/commands/exports.hpp"
#include "hpc/node/program.hpp"
#include "hpc/node/shell.hpp"
#include "hpc/node/step.hpp"
#include "hpc/node/streams.hpp"
#include "hpc/node/supervisor.hpp"
#include "hpc/node/variables.hpp"
#include "hpc/refusal.hpp"

// What a job's Batch tasks run.

namespace batchite::hpc {
namespace {

namespace fs = std::filesystem;

/// The Batch task that this process is.
struct OwnTask {
  Variables variables = environment();
  BatchClient client{Account::ofTask(variables)};
  int jobId = parseCount(variables.at("AZ_BATCH_JOB_ID").substr(batchIdPrefix.size())).value();
  std::string id = variables.at("AZ_BATCH_TASK_ID");
  int index = parseCount(id.substr(0, id.find('-'))).value();

  Job job() {
    if (auto found = getJob(client, jobId)) return std::move(*found);
    throw Refusal(fmt::format("Job {} has been deleted", jobId));
  }
};

Allocation allocationOf(OwnTask& task, const Job& job, const Element& element) {
  const JobDescription& about = job.description;
  Allocation allocation{.folder = task.variables.at("AZ_BATCH_TASK_WORKING_DIR"),
                        .job = about,
                        .nodes = nodesOf(task.client, job, element),
                        .start = element.start.value_or(task.client.now())};
  if (std::ssize(allocation.nodes) != about.nodes)
    throw Refusal(fmt::format("Job {} has lost one of its nodes", job.id));
  allocation.values = {.jobId = element.id,
                       .arrayJobId = job.id,
                       .arrayIndex = job.isArray() ? std::optional(element.index) : std::nullopt,
                       .nodeName = allocation.nodes.front(),
                       .jobName = about.name,
                       .user = about.user};
  return allocation;
}

Variables variablesOfJob(const OwnTask& task, Variables exported, const Allocation& allocation) {
  const JobDescription& job = allocation.job;
  Variables variables = task.variables;
  std::erase_if(variables,
                [](const auto& entry) { return entry.first.starts_with(storedListPrefix); });
  variables["USER"] = job.user;
  // A stored job may have the key and address of the emulator that it came from.
  removeAccountVariables(exported, {});
  addExportedVariables(variables, exported);
  variables.erase(keyVariable);
  variables[endpointVariable] = task.client.account().endpoint;
  variables["AZURE_BATCH_ACCOUNT"] = task.client.account().name;

  makeLinks(allocation.folder / "bin");
  offerCommands(variables, allocation.folder / "bin");
  const fs::path hosts = allocation.folder / "hosts";
  writeTaskFile(hosts, joined(hostOfEachTask(job, allocation.nodes), "\n") + '\n');
  addJobVariables(variables, job, allocation.values, allocation.nodes, hosts);
  return variables;
}

/// A job that `srun` submitted is one step.
[[noreturn]] void becomeOnlyStep(const Allocation& allocation, const Launch& launch,
                                 const Variables& variables) {
  Step step{.options = allocation.job, .command = launch.arguments, .variables = variables};
  step.options.tasks = allocation.job.taskCount();
  if (!allocation.job.inputSocket.empty()) takeOfferedInput(allocation.job.inputSocket);
  try {
    _exit(runStep(allocation, step));
  } catch (const std::exception& error) {
    Voice{"srun"}.error(error.what());
    _exit(1);
  }
}

[[noreturn]] void becomeScript(const Allocation& allocation, const Launch& launch,
                               const Variables& variables) {
  Words command = scriptCommand(launch.script, allocation.folder / "script");
  command.insert(command.end(), launch.arguments.begin(), launch.arguments.end());
  redirectOutputs(allocation.job, allocation.values);
  becomeProgram(command, variables, allocation.job, allocation.values);
}

bool isGathering(const Element& element) {
  return element.state == JobState::pending && !element.otherNodeIds.empty();
}

/// Whether an older job is still collecting its nodes. If two jobs each held some of the nodes that
/// both need, they would wait for ever.
bool olderJobGathers(BatchClient& client, const Job& job) {
  return std::ranges::any_of(listLiveJobs(client), [&](const Job& other) {
    return other.id < job.id && !other.disabled && other.description.batchTasks() > 1 &&
           other.description.partition == job.description.partition &&
           std::ranges::any_of(listElements(client, other), isGathering);
  });
}

/// Whether the task was taken off a node while its element's script ran.
bool lostNodeSince(BatchClient& client, const std::string& path, const Element& element) {
  const Json task = client.send({"GET", path}).json();
  return parseTime(task.value(Json::json_pointer("/executionInfo/lastRequeueTime"), "")) >
         element.start;
}

}  // namespace

int runTask(const Voice& /*voice*/, const Words& /*words*/) {
  OwnTask task;
  const Launch launch = Launch::from(task.variables);
  const Job job = task.job();
  const Element element = getElement(task.client, job, task.index);
  const Allocation allocation = allocationOf(task, job, element);
  allocation.save();
  Variables variables = variablesOfJob(task, launch.exported, allocation);
  if (element.restarts > 0) variables["SLURM_RESTART_COUNT"] = std::to_string(element.restarts);

  const bool hasScript = job.description.submitter != Submitter::srun;
  if (hasScript) {
    writeTaskFile(allocation.folder / "script", launch.script);
    // Make the script executable, since some scripts submit or run `$0`.
    fs::permissions(allocation.folder / "script", fs::perms::owner_exec, fs::perm_options::add);
    awaitOutputFolders(job.description, allocation.values);
    startOutputFiles(allocation, job.description, allocation.values);
  }
  if (const auto mask = parseCount(job.description.umask)) umask(*mask);
  return superviseElement(task.client, job, element, allocation, [&] {
    (hasScript ? becomeScript : becomeOnlyStep)(allocation, launch, variables);
  });
}

int runHold(const Voice& /*voice*/, const Words& /*words*/) {
  OwnTask task;
  const std::string path = fmt::format("{}/tasks/{}", jobPath(task.jobId), task.id);
  const fs::path bell = fs::path(task.variables.at("AZ_BATCH_TASK_WORKING_DIR")) / bellFile;
  writeTaskFile(bell, "");
  for (bool first = true; fs::exists(bell); first = false) {
    try {
      const Job job = task.job();
      const Element element = getElement(task.client, job, task.index);
      if (element.finished()) return 0;
      if (first && element.underWay() && lostNodeSince(task.client, path, element))
        requeueElements(task.client, job, {element});
      if (!first && !element.underWay()) {
        if (job.disabled || olderJobGathers(task.client, job)) {
          limitTask(task.client, path, Duration::zero(), /*again=*/true);
          return 1;
        }
        catchUp(task.client);
      }
    } catch (const Refusal&) {  // NOLINT(bugprone-empty-catch): the node is held all the same.
    }
    for (int look = 0; look < 20 && fs::exists(bell); ++look)
      std::this_thread::sleep_for(std::chrono::milliseconds(50));
  }
  return 0;
}

int runRelease(const Voice& /*voice*/, const Words& /*words*/) {
  BatchClient client(Account::ofTask(environment()));
  catchUp(client);
  return 0;
}

}  // namespace batchite::hpc
