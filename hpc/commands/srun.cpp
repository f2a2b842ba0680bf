#include <filesystem>
#include <optional>
#include <string>

#include <fmt/format.h>

#include "hpc/commands/commands.hpp"
#include "hpc/commands/exports.hpp"
#include "hpc/commands/follow.hpp"
#include "hpc/commands/submit.hpp"
#include "hpc/node/step.hpp"
#include "hpc/node/streams.hpp"
#include "hpc/node/variables.hpp"
#include "hpc/refusal.hpp"
#include "hpc/syntax/job_request.hpp"

namespace batchite::hpc {
namespace {

/// The job that this `srun` is a step of. As in Slurm, an `srun` that gets no job id, by option or
/// variable, submits a job of its own.
std::optional<Allocation> enclosingJob(const Arguments& arguments) {
  const auto named = arguments.find("jobid");
  if (!named && !variable("SLURM_JOB_ID") && !variable("SLURM_JOBID")) return std::nullopt;
  auto allocation = Allocation::find();
  if (named && (!allocation || parseCount(*named) != allocation->values.jobId))
    throw Refusal(fmt::format("A step of job {} can be started only from within that job", *named));
  return allocation;
}

/// The options that a job's variables give its steps, followed by the command line's.
Options withStepVariables(const Arguments& arguments) {
  Options options;
  const auto add = [&](const char* name, const char* option) {
    if (const auto value = variable(name))
      options.push_back({option, *value, name + ('=' + *value)});
  };
  add("SLURM_NPROCS", "ntasks");
  add("SLURM_NTASKS", "ntasks");
  add("SLURM_EXPORT_ENV", "export");
  add("SLURM_DISTRIBUTION", "distribution");
  add("SLURM_OPEN_MODE", "open-mode");
  add("SLURM_KILL_BAD_EXIT", "kill-on-bad-exit");
  add("SLURM_LABELIO", "label");
  add("SLURM_EXACT", "exact");
  add("SLURM_OVERLAP", "overlap");
  add("SRUN_CPUS_PER_TASK", "cpus-per-task");
  options.insert(options.end(), arguments.options.begin(), arguments.options.end());
  return options;
}

int runInJob(const Voice& voice, const JobRequest& request, const Allocation& allocation) {
  for (const std::string& warning : request.warnings) voice.warn(warning);
  for (const char* option : {"time", "dependency", "hold", "begin", "signal"}) {
    if (request.origins.contains(option))
      voice.warn(fmt::format("--{} has no effect on a step", option));
  }
  if (request.dryRun || request.testOnly) throw Refusal("a step makes no requests to try out");
  Step step{request.job, request.step, request.arguments, exportedVariables(request.exports),
            request.quiet};
  step.wishes.exact = step.wishes.exact || request.exclusive;
  step.options.directory = request.job.directory.empty()
                               ? std::filesystem::current_path()
                               : std::filesystem::absolute(request.job.directory);
  for (const auto& [name, value] : environment()) {
    if (describesJob(name)) step.variables.emplace(name, value);
  }
  step.variables.emplace("SLURM_JOB_NAME", request.job.name);
  restoreJobVariables(step.variables, allocation.job, allocation.values, allocation.nodes);
  if (request.origins.contains("job-name")) step.variables["SLURM_JOB_NAME"] = request.job.name;
  if (request.job.cpusPerTask > 0) {
    step.variables["SLURM_CPUS_PER_TASK"] = std::to_string(request.job.cpusPerTask);
  }
  return runStep(allocation, step);
}

int runAsJob(const Voice& voice, JobRequest& request) {
  for (const char* option : {"nodelist", "exclude", "relative", "immediate"}) {
    if (request.origins.contains(option))
      request.warnings.push_back(fmt::format("--{} has an effect only on a step", option));
  }
  holdInterrupts();
  std::optional<InputOffer> input;
  const bool readsOurs = request.job.input.empty() || parseCount(request.job.input);
  if (readsOurs && !request.dryRun && !request.testOnly)
    request.job.inputSocket = input.emplace().path();
  const auto id = submit(voice, request);
  return id ? followJob(voice, *id) : 0;
}

}  // namespace

int srun(const Voice& voice, const Words& words) {
  const Arguments arguments = parseSubmitArguments(Submitter::srun, words);
  if (answerHelp(voice, arguments)) return 0;
  const std::optional<Allocation> allocation = enclosingJob(arguments);
  JobRequest request = parseJobRequest(
      Submitter::srun,
      allocation ? withStepVariables(arguments) : withOptionVariables("SLURM_", arguments.options),
      "");
  if (arguments.operands.empty()) throw PlainRefusal("srun: fatal: No command given to execute.");
  request.arguments = arguments.operands;
  JobDescription& job = request.job;
  if (equalNoCase(job.input, "all")) job.input.clear();
  job.command = arguments.operands.front();
  if (job.name.empty()) job.name = std::filesystem::path(job.command).filename();
  return allocation ? runInJob(voice, request, *allocation) : runAsJob(voice, request);
}

}  // namespace batchite::hpc
