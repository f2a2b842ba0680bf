#include <algorithm>
#include <filesystem>
#include <string>

#include <fmt/format.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "hpc/commands/commands.hpp"
#include "hpc/commands/follow.hpp"
#include "hpc/commands/submit.hpp"
#include "hpc/node/step.hpp"
#include "hpc/node/variables.hpp"
#include "hpc/refusal.hpp"
#include "hpc/syntax/job_request.hpp"

namespace batchite::hpc {
namespace {

std::optional<int> countIn(const char* name) {
  return parseCount(variable(name).value_or(""));
}

/// Steps may start together, and only one of them can make each folder.
int claimStepId(const std::filesystem::path& taskFolder) {
  int step = 0;
  while (!std::filesystem::create_directory(taskFolder / fmt::format("step-{}", step))) ++step;
  return step;
}

/// Fills in what the options leave open from the job, and keeps the nodes that the step uses.
void shapeStep(Step& step, const JobRequest& request) {
  JobDescription& options = step.options;
  const int jobNodes = static_cast<int>(step.nodes.size());
  const auto refuse = [&](std::string_view reason) {
    throw Refusal(fmt::format("Unable to create step for job {}: {}", step.values.jobId, reason));
  };
  if (options.nodes > jobNodes) {
    throw Refusal(fmt::format("Only allocated {} nodes asked for {}", jobNodes, options.nodes));
  }
  int nodes = options.nodes > 0 ? options.nodes : jobNodes;
  if (options.tasks == 0) {
    options.tasks = options.tasksPerNode > 0 ? nodes * options.tasksPerNode
                                             : countIn("SLURM_NTASKS").value_or(nodes);
  }
  nodes = std::min(nodes, options.tasks);
  if (nodes == 0) refuse("SLURM_NTASKS is 0, or SLURM_JOB_NODELIST is empty");
  const int busiest = tasksByNode(options.tasks, nodes).front();
  const int room = countIn("SLURM_CPUS_ON_NODE").value_or(1) / std::max(options.cpusPerTask, 1);
  if (busiest > room && !request.overcommit) refuse("More processors requested than permitted");
  step.nodes.resize(nodes);
}

int runInJob(const Voice& voice, const JobRequest& request, const std::string& taskFolder) {
  for (const std::string& warning : request.warnings) voice.warn(warning);
  for (const char* option : {"time", "dependency", "hold"}) {
    if (request.origins.contains(option))
      voice.warn(fmt::format("--{} has no effect on a step", option));
  }
  if (request.dryRun || request.testOnly) throw Refusal("a step makes no requests to try out");
  const int id = countIn("SLURM_JOB_ID").value();
  Step step{.options = request.job,
            .command = request.arguments,
            .nodes = split(variable("SLURM_JOB_NODELIST").value_or(""), ","),
            .values = {.jobId = id,
                       .arrayJobId = countIn("SLURM_ARRAY_JOB_ID").value_or(id),
                       .arrayIndex = countIn("SLURM_ARRAY_TASK_ID"),
                       .jobName = variable("SLURM_JOB_NAME").value_or(""),
                       .user = userName()},
            .variables = exportedVariables(request.exports)};
  for (const auto& [name, value] : environment()) {
    if (describesJob(name)) step.variables.emplace(name, value);
  }
  step.options.directory = request.job.directory.empty()
                               ? std::filesystem::current_path()
                               : std::filesystem::absolute(request.job.directory);
  shapeStep(step, request);
  step.values.step = claimStepId(taskFolder);
  addStepVariables(step.variables, *step.values.step, step.options.tasks, step.nodes);
  if (request.job.cpusPerTask > 0) {
    step.variables["SLURM_CPUS_PER_TASK"] = std::to_string(request.job.cpusPerTask);
  }
  return runStep(step);
}

void warnOfUnreadInput(const Voice& voice) {
  int waiting = 0;
  if (isatty(STDIN_FILENO) == 0 && ioctl(STDIN_FILENO, FIONREAD, &waiting) == 0 && waiting > 0) {
    voice.warn("standard input does not reach a job; use --input=FILE");
  }
}

}  // namespace

int srun(const Voice& voice, const Words& words) {
  const Arguments arguments = parseSubmitArguments(Submitter::srun, words);
  if (answerHelp(voice, arguments)) return 0;
  const auto taskFolder = variable("AZ_BATCH_TASK_WORKING_DIR");
  const bool inJob = taskFolder && countIn("SLURM_JOB_ID");
  JobRequest request = parseJobRequest(
      Submitter::srun, inJob ? arguments.options : withOptionVariables("SLURM_", arguments.options),
      "");
  if (arguments.operands.empty()) throw PlainRefusal("srun: fatal: No command given to execute.");
  request.arguments = arguments.operands;
  JobDescription& job = request.job;
  if (equalNoCase(job.input, "all")) job.input.clear();
  if (job.label && !(job.output.empty() && job.error.empty())) {
    request.warnings.emplace_back("--label has no effect on what goes to a file");
  }
  if (inJob) return runInJob(voice, request, *taskFolder);

  job.command = arguments.operands.front();
  if (job.name.empty()) job.name = std::filesystem::path(job.command).filename();
  holdInterrupts();
  const auto id = submit(voice, request);
  if (!id) return 0;
  const int exitCode = followJob(voice, *id);
  if (job.input.empty()) warnOfUnreadInput(voice);
  return exitCode;
}

}  // namespace batchite::hpc
