#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

#include <fmt/format.h>

#include "hpc/batch/catch_up.hpp"
#include "hpc/batch/stored_text.hpp"
#include "hpc/batch/submission.hpp"
#include "hpc/commands/commands.hpp"
#include "hpc/node/step.hpp"
#include "hpc/node/variables.hpp"
#include "hpc/refusal.hpp"

namespace batchite::hpc {
namespace {

namespace fs = std::filesystem;

void writeTaskFile(const fs::path& path, std::string_view text) {
  if (!(std::ofstream(path, std::ios::binary) << text << std::flush)) {
    throw Refusal("Unable to write " + path.string());
  }
}

PatternValues valuesOfTask(const JobDescription& job, const Variables& given) {
  const int id = parseCount(given.at("AZ_BATCH_JOB_ID").substr(batchIdPrefix.size())).value();
  const int index = parseCount(given.at("AZ_BATCH_TASK_ID")).value();
  const std::vector<int> indices = job.elements().indices;
  return {
      .jobId = id + static_cast<int>(std::ranges::lower_bound(indices, index) - indices.begin()),
      .arrayJobId = id,
      .arrayIndex = job.array.empty() ? std::nullopt : std::optional(index),
      .nodeName = nodeName(job.partition, given.at("AZ_BATCH_NODE_ID")),
      .jobName = job.name,
      .user = job.user};
}

Words nodesOfThisTask(const JobDescription& job, const PatternValues& values,
                      const Variables& given) {
  if (job.nodes == 1) return {values.nodeName};
  BatchClient client;
  const std::string path = jobPath(values.arrayJobId) + "/tasks/" + given.at("AZ_BATCH_TASK_ID");
  return nodesOfTask(client, path, job, given.at("AZ_BATCH_NODE_ID"));
}

/// The script's first line as the kernel would read it. Running it so needs no right to execute.
Words interpreterOf(std::string_view script) {
  std::string_view line = trimmed(takePart(script, "\n").substr(2));
  Words words{std::string(takePart(line, blanks))};
  if (!line.empty()) words.emplace_back(trimmed(line));
  return words;
}

}  // namespace

int runTask(const Voice& /*voice*/, const Words& /*words*/) {
  Variables variables = environment();
  const Launch launch = Launch::from(variables);
  const JobDescription& job = launch.job;
  const fs::path folder = variables.at("AZ_BATCH_TASK_WORKING_DIR");
  PatternValues values = valuesOfTask(job, variables);
  const Words nodes = nodesOfThisTask(job, values, variables);

  std::erase_if(variables,
                [](const auto& entry) { return entry.first.starts_with(storedListPrefix); });
  variables["USER"] = job.user;
  for (const auto& [name, value] : launch.exported) variables[name] = value;
  // So that the job finds `srun` and the rest, however it was submitted.
  makeLinks(folder / "bin");
  variables["PATH"] = fmt::format("{}:{}", (folder / "bin").string(), variables["PATH"]);
  writeTaskFile(folder / "hosts", fmt::format("{}\n", fmt::join(hostOfEachTask(job, nodes), "\n")));
  addJobVariables(variables, job, values, nodes, folder / "hosts");

  if (job.submitter == Submitter::srun) {
    Step step{job, launch.arguments, nodes, values, variables};
    step.options.tasks = job.taskCount();
    step.values.step = 0;
    addStepVariables(step.variables, 0, step.options.tasks, nodes);
    return runStep(step);
  }
  writeTaskFile(folder / "script", launch.script);
  // Scripts that submit or run `$0` expect it.
  fs::permissions(folder / "script", fs::perms::owner_exec, fs::perm_options::add);
  Words command = interpreterOf(launch.script);
  command.push_back(folder / "script");
  command.insert(command.end(), launch.arguments.begin(), launch.arguments.end());
  startOutputFiles(job, values);
  becomeProgram(command, variables, job, values);
}

int runRelease(const Voice& /*voice*/, const Words& /*words*/) {
  BatchClient client;
  catchUp(client);
  return 0;
}

}  // namespace batchite::hpc
