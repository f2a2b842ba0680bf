#include "hpc/commands/submit.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fnmatch.h>
#include <nlohmann/json.hpp>

#include "base/base64.hpp"
#include "base/crypto.hpp"
#include "hpc/batch/submission.hpp"
#include "hpc/node/variables.hpp"
#include "hpc/refusal.hpp"
#include "hpc/syntax/dialects.hpp"

namespace batchite::hpc {
namespace {

constexpr const char* dependencyProblem = "Job dependency problem";

void describeSubmitter(JobDescription& job) {
  job.user = userName();
  job.submitHost = hostName();
  job.submitDirectory = std::filesystem::current_path();
  job.directory = job.directory.empty() ? job.submitDirectory
                                        : std::filesystem::absolute(job.directory).string();
  job.token = encodeBase64(randomBytes(12));
}

/// Of several partitions, the first that can run the job takes it.
const Pool& choosePool(JobRequest& request, const std::vector<Pool>& pools) {
  Words names = split(request.job.partition, ",");
  if (names.empty()) names.emplace_back();
  for (const std::string& name : names) {
    if (findPool(pools, name) != nullptr) continue;
    const std::string origin = request.originOf({"partition"});
    if (request.job.submitter == Submitter::qsub)
      throw PlainRefusal("qsub: Unknown queue", 170, origin);
    if (request.job.submitter == Submitter::bsub) {
      throw PlainRefusal(name + ": No such queue. Job not submitted.", exitBadOption, origin);
    }
    throw Rejection("invalid partition specified: " + name, invalidPartition, origin);
  }
  for (std::size_t next = 0;;) {
    const Pool& pool = *findPool(pools, names[next++]);
    try {
      JobRequest fitted = request;
      fitToPartition(fitted, pool.partition);
      request = std::move(fitted);
      return pool;
    } catch (const Rejection&) {
      if (next == names.size()) throw;
    }
  }
}

/// Replaces each `@NAME` with the ids of the jobs whose names match it.
void resolveJobNames(BatchClient& client, JobRequest& request) {
  std::string& text = request.job.dependency;
  if (text.find(jobNameMark) == std::string::npos) return;
  const std::vector<Job> jobs = listJobs(client);
  for (std::size_t mark = 0; (mark = text.find(jobNameMark)) != std::string::npos;) {
    const std::size_t length = text.find_first_of(",?", mark) - mark;
    const std::string name = text.substr(mark, length).substr(1);
    std::vector<int> ids;
    for (const Job& job : jobs) {
      if (fnmatch(name.c_str(), job.description.name.c_str(), 0) == 0) ids.push_back(job.id);
    }
    if (ids.empty()) {
      throw PlainRefusal(name + ": No matching job found. Job not submitted.", exitBadOption,
                         request.originOf({"dependency"}));
    }
    text.replace(mark, length, fmt::format("{}", fmt::join(ids, ":")));
  }
}

void checkDependencies(BatchClient& client, JobRequest& request) {
  resolveJobNames(client, request);
  const std::string origin = request.originOf({"dependency"});
  const auto dependencies = parseDependencies(request.job.dependency);
  if (!dependencies)
    throw Rejection("cannot read " + request.job.dependency, dependencyProblem, origin);
  for (const auto& [kind, id] : dependencies->list) {
    if (kind == Dependency::Kind::singleton) continue;
    const std::optional<Job> job = findOwner(client, id.number);
    const bool exists =
        job && (id.indices.empty() ||
                (job->isArray() && job->id == id.number &&
                 std::ranges::includes(job->description.elements().indices, id.indices)));
    if (!exists) {
      throw Rejection(fmt::format("there is no job {}{}{}", id.number,
                                  id.indices.empty() ? "" : "_", fmt::join(id.indices, ",")),
                      dependencyProblem, origin);
    }
  }
}

/// Slurm takes such a job, and it fails without a word.
void warnOfMissingFolders(JobRequest& request) {
  namespace fs = std::filesystem;
  const JobDescription& job = request.job;
  for (const std::string& pattern : {job.output, job.error}) {
    const fs::path folder =
        (fs::path(job.directory) / pattern.substr(0, pattern.find('%'))).parent_path();
    std::error_code unreadable;
    if (fs::is_directory(folder, unreadable)) continue;
    request.warnings.push_back(
        fmt::format("the job will fail unless the folder {} exists", folder.string()));
    return;
  }
}

void printPlan(const std::vector<BatchRequest>& requests) {
  auto plan = nlohmann::ordered_json::array();
  for (const BatchRequest& request : requests) {
    plan.push_back({{"method", request.method}, {"path", request.target()}});
    if (!request.body.empty()) plan.back()["body"] = nlohmann::ordered_json::parse(request.body);
  }
  writeOutput(plan.dump(2) + '\n');
}

}  // namespace

Options withOptionVariables(const char* prefix, const Options& commandLine) {
  constexpr auto names =
      std::to_array<std::pair<const char*, const char*>>({{"ACCOUNT", "account"},
                                                          {"ARRAY_INX", "array"},
                                                          {"ERROR", "error"},
                                                          {"EXPORT", "export"},
                                                          {"GRES", "gres"},
                                                          {"JOB_NAME", "job-name"},
                                                          {"OUTPUT", "output"},
                                                          {"PARTITION", "partition"},
                                                          {"TIMELIMIT", "time"},
                                                          {"MEM_PER_NODE", "mem"},
                                                          {"MEM_PER_CPU", "mem-per-cpu"}});
  Options options;
  for (const auto& [suffix, option] : names) {
    const std::string name = std::string(prefix) + suffix;
    if (const auto value = variable(name.c_str()))
      options.push_back({option, *value, name + '=' + *value});
  }
  options.insert(options.end(), commandLine.begin(), commandLine.end());
  return options;
}

Variables exportedVariables(std::string_view exports, bool withAll) {
  const Variables own = environment();
  const bool inJob = own.contains("AZ_BATCH_TASK_ID");
  Variables named;
  bool all = false;
  for (const std::string& item : splitQuoted(exports, ",")) {
    std::string_view value = trimmed(item);
    const std::string name(takePart(value, "="));
    if (item.find('=') != std::string::npos) {
      named[name] = value;
    } else if (own.contains(name)) {
      named[name] = own.at(name);
    } else {
      all = all || equalNoCase(name, "ALL");
    }
  }
  if (!withAll) return named;
  // Even without them all, a job gets what a login would give it.
  constexpr std::string_view basics = "HOME LANG LOGNAME PATH SHELL USER";
  for (const auto& [name, value] : own) {
    const bool wanted = all || name.starts_with("SLURM_") || isOneOf(name, basics);
    if (wanted && !(inJob && describesJob(name))) named.emplace(name, value);
  }
  return named;
}

std::optional<int> submit(const Voice& voice, JobRequest& request) {
  describeSubmitter(request.job);
  std::optional<BatchClient> client;
  std::vector<Pool> pools{{.partition = {.isDefault = true}}};
  completePartition(pools.front().partition);
  if (!request.dryRun || variable(endpointVariable)) pools = listPools(client.emplace());
  const Pool& pool = choosePool(request, pools);
  if (client) checkDependencies(*client, request);
  warnOfMissingFolders(request);
  for (const std::string& warning : request.warnings) voice.warn(warning);

  // A plan is for reading and passing on, so it has no key and only the variables that were named.
  const Launch launch{request.job, request.script, request.arguments,
                      exportedVariables(request.exports, !request.dryRun)};
  if (!request.dryRun && !request.testOnly) return submitJob(*client, pool, launch);
  const int id = client ? nextJobId(*client) : 1;
  const Time now =
      client ? client->now() : std::chrono::floor<Duration>(std::chrono::system_clock::now());
  if (request.dryRun) {
    printPlan(planJob({"ENDPOINT", "ACCOUNT", "KEY"}, pool.partition, launch, id, now));
  } else {
    voice.say(fmt::format("Job {} to start at {} using {} processors in partition {}", id,
                          formatLocalTime(now), launch.job.cpuCount(), launch.job.partition));
  }
  return std::nullopt;
}

}  // namespace batchite::hpc
