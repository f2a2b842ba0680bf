#include "hpc/commands/scontrol_show.hpp"

#include <filesystem>
#include <vector>

#include <fmt/format.h>
#include <unistd.h>

#include "api/http/message.hpp"
#include "base/printable.hpp"
#include "hpc/batch/catch_up.hpp"
#include "hpc/batch/pools.hpp"
#include "hpc/commands/job_list.hpp"
#include "hpc/refusal.hpp"
#include "hpc/syntax/file_pattern.hpp"

namespace batchite::hpc {
namespace {

Words partitionLines(const Pool& pool) {
  const Partition& partition = pool.partition;
  const NameValues settings = settingsOf(partition);
  const auto pair = [&](std::string_view key) {
    return fmt::format("{}={}", key, api::findNoCase(settings, key).value());
  };
  const auto line = [&](const auto&... keys) {
    return fmt::format("{}", fmt::join(Words{pair(keys)...}, " "));
  };
  return {line("PartitionName"),
          line("Default", "DefaultTime", "MaxTime"),
          line("MinNodes", "MaxNodes"),
          line("VmSize", "CPUs", "Spot"),
          fmt::format("{} TotalCPUs={} TotalNodes={}", pair("State"),
                      partition.maxNodes * partition.node.cpus, partition.maxNodes),
          fmt::format("Pool={} CurrentNodes={} TargetNodes={}", poolId(partition.name), pool.nodes,
                      pool.targetNodes)};
}

Words jobLines(BatchClient& client, const JobLine& line) {
  const JobDescription& job = line.job.description;
  const Element& element = line.element;
  const bool single = line.job.isArray() && !line.gathered;
  const PatternValues values{.jobId = element.id,
                             .arrayJobId = line.job.id,
                             .arrayIndex = single ? std::optional(element.index) : std::nullopt,
                             .nodeName = nodeName(job.partition, element.firstNodeId),
                             .jobName = job.name,
                             .user = job.user};
  const auto path = [&](const std::string& pattern) {
    return pattern.empty()
               ? "(null)"
               : (std::filesystem::path(job.directory) / expandFilePattern(pattern, values))
                     .string();
  };
  const std::string array =
      line.job.isArray() ? fmt::format(" ArrayJobId={} ArrayTaskId={}", line.job.id, line.index)
                         : "";
  return {fmt::format("JobId={}{} JobName={}", element.id, array, job.name),
          fmt::format("UserId={}({}) Account={}", job.user, getuid(), orNull(job.account)),
          fmt::format("JobState={} Reason={} Dependency={}", stateName(element.state), line.reason,
                      orNull(line.job.disabled ? job.dependency : "")),
          fmt::format("Restarts={} BatchFlag={:d} ExitCode={}:{}", element.restarts,
                      job.submitter != Submitter::srun, element.exitCode, element.signal),
          fmt::format("RunTime={} TimeLimit={}", formatLongSpan(line.elapsed(client.now())),
                      formatTimeLimit(job.minutes)),
          fmt::format("SubmitTime={}", timeOrUnknown(line.job.submitTime)),
          fmt::format("StartTime={} EndTime={}", timeOrUnknown(element.start),
                      timeOrUnknown(element.end)),
          fmt::format("Partition={} BatchJob={}", job.partition, batchJobId(line.job.id)),
          fmt::format("NodeList={}", orNull(line.nodes(client))),
          fmt::format("NumNodes={} NumCPUs={} NumTasks={} CPUs/Task={}", job.nodes, line.cpus(),
                      job.taskCount(), std::max(job.cpusPerTask, 1)),
          "Command=" + orNull(job.command),
          "WorkDir=" + job.directory,
          "StdErr=" + path(job.error.empty() ? job.output : job.error),
          "StdIn=" + path(job.input.empty() ? "/dev/null" : job.input),
          "StdOut=" + path(job.output)};
}

std::vector<Words> partitionRecords(const std::string& name) {
  BatchClient client;
  std::vector<Words> records;
  for (const Pool& pool : listPools(client)) {
    if (name.empty() || equalNoCase(name, pool.partition.name))
      records.push_back(partitionLines(pool));
  }
  if (records.empty()) throw PlainRefusal(fmt::format("Partition {} not found", name));
  return records;
}

std::vector<Words> jobRecords(const std::string& ids) {
  JobFilter filter;
  filter.addIds(ids, "Invalid job_id ");
  BatchClient client;
  catchUp(client);
  const JobSelection selection = selectJobs(client, filter);
  if (!ids.empty() && selection.jobs.empty())
    throw PlainRefusal("slurm_load_jobs error: Invalid job id specified");
  std::vector<Words> records;
  for (const JobLine& line : linesOf(client, selection.jobs, true))
    records.push_back(jobLines(client, line));
  return records;
}

std::string hostNames(const std::string& given) {
  const std::string list = given.empty() ? variable("SLURM_JOB_NODELIST").value_or("") : given;
  const auto hosts = expandHostList(list);
  if (!hosts || hosts->empty())
    throw Refusal(list.empty() ? "host list is empty" : "Invalid hostlist: " + list);
  return fmt::format("{}\n", fmt::join(*hosts, "\n"));
}

}  // namespace

std::string showEntity(const Words& words, bool oneLineEach) {
  if (words.empty()) throw PlainRefusal("too few arguments for keyword:show");
  std::string_view rest = words.front();
  const std::string_view entity = takePart(rest, "=");
  const std::string name = words.size() > 1 ? words[1] : std::string(rest);
  const auto is = [&](std::string_view whole) {
    return !entity.empty() && startsWithNoCase(whole, entity);
  };
  if (is("hostnames")) return hostNames(name);
  if (is("config")) {
    return fmt::format("{:<24}= {}\n{:<24}= {}\n{:<24}= select/linear\n", "ClusterName",
                       clusterName, "MaxArraySize", maxArraySize, "SelectType");
  }
  const bool partitions = is("partitions") || is("partitionname");
  if (!partitions && !is("jobs") && !is("jobid")) {
    throw PlainRefusal(fmt::format("invalid entity:{} for keyword:show", entity));
  }
  std::string text;
  for (Words& lines : partitions ? partitionRecords(name) : jobRecords(name)) {
    for (std::string& line : lines) line = printable(line);
    text += fmt::format("{}\n{}", fmt::join(lines, oneLineEach ? " " : "\n   "),
                        oneLineEach ? "" : "\n");
  }
  return text.empty() ? "No jobs in the system\n" : text;
}

}  // namespace batchite::hpc
