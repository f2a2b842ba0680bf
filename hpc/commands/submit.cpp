#include "hpc/commands/submit.hpp"

#include <algorithm>
#include <array>
#include <chrono>
#include <filesystem>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <fnmatch.h>
#include <nlohmann/json.hpp>
#include <sys/stat.h>

#include "base/base64.hpp"
#include "base/crypto.hpp"
#include "hpc/batch/dependencies.hpp"
#include "hpc/batch/submission.hpp"
#include "hpc/commands/exports.hpp"
#include "hpc/commands/outputs.hpp"
#include "hpc/refusal.hpp"
#include "hpc/syntax/dialects.hpp"

namespace batchite::hpc {
namespace {

void describeSubmitter(JobDescription& job) {
  job.user = userName();
  job.submitHost = hostName();
  job.submitDirectory = std::filesystem::current_path();
  job.directory = job.directory.empty() ? job.submitDirectory
                                        : std::filesystem::absolute(job.directory).string();
  const mode_t mask = umask(0);
  umask(mask);
  job.umask = std::to_string(mask);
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
      fitted.job.slots = slotsFor(fitted.job, pool.partition.node, pool.slotsPerNode);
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

void settleDependencies(BatchClient& client, JobRequest& request) {
  resolveJobNames(client, request);
  JobDescription& job = request.job;
  checkDependencies(client, job.dependency, request.originOf({"dependency"}));
  job.gradual = !job.array.empty() && lower(job.dependency).find("aftercorr") != std::string::npos;
}

void chooseStartTime(JobRequest& request, Time now) {
  const auto begin = request.begin.empty() ? now : parseStartTime(request.begin, now);
  if (begin > now) request.job.begin = formatTime(*begin);
}

/// A plan is for reading and passing on, so it has only the variables that were named.
Launch launchOf(JobRequest& request, const Account& account) {
  Launch launch{request.script, request.arguments,
                exportedVariables(request.exports, !request.dryRun)};
  for (const std::string& name : removeAccountVariables(launch.exported, account)) {
    request.warnings.push_back(
        fmt::format("{} holds the account's key or address, so the job does not get it", name));
  }
  return launch;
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
                                                          {"QOS", "qos"},
                                                          {"SIGNAL", "signal"},
                                                          {"OPEN_MODE", "open-mode"},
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

std::optional<int> submit(const Voice& voice, JobRequest& request) {
  describeSubmitter(request.job);
  std::optional<BatchClient> client;
  std::vector<Pool> pools{builtInPool()};
  pools.front().partition.isDefault = true;
  if (!request.dryRun || variable(endpointVariable)) pools = listPools(client.emplace());
  const Time now =
      client ? client->now() : std::chrono::floor<Duration>(std::chrono::system_clock::now());
  const Pool& pool = choosePool(request, pools);
  if (client) settleDependencies(*client, request);
  chooseStartTime(request, now);
  warnOfMissingFolders(request);
  const Launch launch = launchOf(request, client ? client->account() : Account());
  for (const std::string& warning : request.warnings) voice.warn(warning);

  JobDescription& job = request.job;
  job.exports = namesInExport(request.exports);
  if (!request.dryRun && !request.testOnly)
    return submitJob(*client, pool, job, launch, [&](int id) { return !wouldOverwrite(job, id); });
  const int id = client ? nextJobId(*client) : 1;
  if (request.dryRun) {
    printPlan(planJob(pool, job, launch, id, now));
  } else {
    voice.say(fmt::format("Job {} to start at {} using {} processors in partition {}", id,
                          formatLocalTime(parseTime(job.begin).value_or(now)), job.cpuCount(),
                          job.partition));
  }
  return std::nullopt;
}

}  // namespace batchite::hpc
