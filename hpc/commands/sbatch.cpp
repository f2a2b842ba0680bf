#include <filesystem>
#include <string>

#include <fmt/format.h>

#include "hpc/commands/commands.hpp"
#include "hpc/commands/follow.hpp"
#include "hpc/commands/submit.hpp"
#include "hpc/refusal.hpp"
#include "hpc/syntax/job_request.hpp"

// The three commands that submit a script.

namespace batchite::hpc {
namespace {

/// Reads the script that the first operand names, or standard input.
JobRequest requestFromFile(Submitter submitter, const Options& options, const Words& operands,
                           const char* unnamed) {
  const bool named = !operands.empty() && operands.front() != "-";
  JobRequest request =
      parseJobRequest(submitter, options, readFile(named ? operands.front() : "-", maxScriptBytes));
  if (named) request.job.command = std::filesystem::absolute(operands.front());
  if (!operands.empty()) request.arguments.assign(operands.begin() + 1, operands.end());
  if (request.job.name.empty()) {
    request.job.name =
        named ? std::filesystem::path(operands.front()).filename().string() : unnamed;
  }
  return request;
}

/// PBS and LSF give a script without `#!` to the user's shell.
void supplyInterpreter(std::string& script) {
  if (script.find_first_not_of(" \t\n") == std::string::npos) throw Refusal("the script is empty");
  if (!script.starts_with("#!")) {
    script.insert(0, fmt::format("#!{}\n", variable("SHELL").value_or("/bin/sh")));
  }
}

/// Runs the operands as they are, with no shell to read them.
JobRequest requestFromWords(Submitter submitter, const Arguments& arguments, std::string name) {
  JobRequest request = parseJobRequest(submitter, arguments.options, "#!/bin/sh\nexec \"$@\"\n");
  request.arguments = arguments.operands;
  if (request.job.name.empty()) request.job.name = std::move(name);
  return request;
}

}  // namespace

int sbatch(const Voice& voice, const Words& words) {
  const Arguments arguments = parseSubmitArguments(Submitter::sbatch, words);
  if (answerHelp(voice, arguments)) return 0;
  const Options options = withOptionVariables("SBATCH_", arguments.options);
  const auto wrapped = arguments.find("wrap");
  if (wrapped && !arguments.operands.empty()) {
    throw Refusal("Script arguments not permitted with --wrap option");
  }
  JobRequest request =
      wrapped ? parseJobRequest(Submitter::sbatch, options, "#!/bin/sh\n" + *wrapped + '\n')
              : requestFromFile(Submitter::sbatch, options, arguments.operands, "sbatch");
  JobDescription& job = request.job;
  if (job.name.empty()) job.name = "wrap";
  if (job.output.empty()) job.output = job.array.empty() ? "slurm-%j.out" : "slurm-%A_%a.out";
  const auto id = submit(voice, request);
  if (!id) return 0;
  if (!request.quiet)
    writeOutput(fmt::format("{}{}\n", request.parsable ? "" : "Submitted batch job ", *id));
  return request.wait ? awaitJob(*id) : 0;
}

int qsub(const Voice& voice, const Words& words) {
  const Arguments arguments = parseSubmitArguments(Submitter::qsub, words);
  if (answerHelp(voice, arguments)) return 0;
  const std::size_t operands = arguments.operands.size();
  const bool afterDashes =
      operands > 0 && operands < words.size() && words[words.size() - operands - 1] == "--";
  JobRequest request = afterDashes ? requestFromWords(Submitter::qsub, arguments, "STDIN")
                                   : requestFromFile(Submitter::qsub, arguments.options,
                                                     arguments.operands, "STDIN");
  supplyInterpreter(request.script);
  const auto id = submit(voice, request);
  if (!id) return 0;
  if (!request.quiet) {
    writeOutput(fmt::format("{}{}.{}\n", *id, request.job.array.empty() ? "" : "[]", clusterName));
  }
  return request.wait ? awaitJob(*id) : 0;
}

int bsub(const Voice& voice, const Words& words) {
  const Arguments arguments = parseSubmitArguments(Submitter::bsub, words);
  if (answerHelp(voice, arguments)) return 0;
  // LSF joins a command's words and gives them to a shell.
  const std::string command = joined(arguments.operands, " ");
  JobRequest request = command.empty()
                           ? requestFromFile(Submitter::bsub, arguments.options, {}, "bsub")
                           : parseJobRequest(Submitter::bsub, arguments.options, command + '\n');
  if (request.job.name.empty()) request.job.name = command;
  supplyInterpreter(request.script);
  const bool usualQueue = request.job.partition.empty();
  const bool interactive = request.job.output.empty();
  if (interactive) holdInterrupts();
  const auto id = submit(voice, request);
  if (!id) return 0;
  writeOutput(fmt::format("Job <{}> is submitted to {}queue <{}>.\n", *id,
                          usualQueue ? "default " : "", request.job.partition));
  if (!request.wait) return 0;
  writeError("<<Waiting for dispatch ...>>\n");
  if (interactive) return followJob(voice, *id);
  const int exitCode = awaitJob(*id);
  writeError("<<Job is finished>>\n");
  return exitCode;
}

}  // namespace batchite::hpc
