#include "hpc/commands/show.hpp"

#include <algorithm>
#include <cctype>
#include <chrono>
#include <cstring>
#include <filesystem>
#include <optional>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <unistd.h>

#include "api/http/message.hpp"
#include "base/printable.hpp"
#include "hpc/batch/catch_up.hpp"
#include "hpc/batch/nodes.hpp"
#include "hpc/batch/orders.hpp"
#include "hpc/commands/job_list.hpp"
#include "hpc/refusal.hpp"
#include "hpc/syntax/file_pattern.hpp"

namespace batchite::hpc {
namespace {

Words partitionLines(const Pool& pool) {
  const Partition& partition = pool.partition;
  const NameValues settings = settingsOf(partition);
  const auto line = [&](const auto&... keys) {
    return joined({fmt::format("{}={}", keys, api::findNoCase(settings, keys).value())...}, " ");
  };
  return {line("PartitionName"),
          line("Default", "DefaultTime", "MaxTime"),
          line("MinNodes", "MaxNodes"),
          line("VmSize", "CPUs", "Spot"),
          fmt::format("State={} TotalCPUs={} TotalNodes={}", partition.state,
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
  const auto start = element.start ? element.start : parseTime(job.begin);
  std::optional<Time> end = element.end;
  if (!end && start && job.minutes != noTimeLimit) end = *start + std::chrono::minutes(job.minutes);
  const std::string nodes = line.nodes(client);
  return {fmt::format("JobId={}{} JobName={}", element.id, array, job.name),
          fmt::format("UserId={}({}) Account={} QOS={}", job.user, getuid(), orNull(job.account),
                      job.qosName()),
          fmt::format("JobState={} Reason={} Dependency={}", stateName(element.state), line.reason,
                      orNull(line.unmetDependency())),
          fmt::format("Requeue={:d} Restarts={} BatchFlag={:d} ExitCode={}:{}", !job.noRequeue,
                      element.restarts, job.submitter != Submitter::srun, element.exitCode,
                      element.signal),
          fmt::format("RunTime={} TimeLimit={}", formatLongSpan(line.elapsed(client.now())),
                      formatTimeLimit(job.minutes)),
          fmt::format("SubmitTime={}", timeOrUnknown(line.job.submitTime)),
          fmt::format("StartTime={} EndTime={}", timeOrUnknown(start), timeOrUnknown(end)),
          fmt::format("Partition={} BatchJob={}", job.partition, batchJobId(line.job.id)),
          fmt::format("NodeList={}", orNull(nodes)),
          "BatchHost=" + orNull(nodes.substr(0, nodes.find(','))),
          fmt::format("NumNodes={} NumCPUs={} NumTasks={} CPUs/Task={}", job.nodes, line.cpus(),
                      job.taskCount(), std::max(job.cpusPerTask, 1)),
          "Command=" + orNull(job.command),
          "WorkDir=" + job.directory,
          "Comment=" + job.comment,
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

Words nodeLines(const Partition& partition, const NodeView& node) {
  const Hardware& has = partition.node;
  std::string state = longNodeState(node.state);
  for (char& letter : state) letter = static_cast<char>(std::toupper(letter));
  if (node.state == "idle~") state = "IDLE+CLOUD+POWERED_DOWN";
  if (node.state == "idle#") state = "IDLE+CLOUD+POWERING_UP";
  return {fmt::format("NodeName={} CoresPerSocket={}", node.name, has.cpus),
          fmt::format("CPUAlloc={0} CPUEfctv={1} CPUTot={1}", node.usedCpus, has.cpus),
          "AvailableFeatures=" + partition.vmSize,
          "ActiveFeatures=" + partition.vmSize,
          "Gres=" + orNull(has.gpus > 0 ? fmt::format("gpu:{}", has.gpus) : ""),
          "NodeAddr=127.0.0.1 NodeHostName=" + hostName(),
          fmt::format("RealMemory={} AllocMem=0 Sockets=1 Boards=1", has.mebibytes),
          fmt::format("State={} ThreadsPerCore=1 TmpDisk=0 Weight=1", state),
          "Partitions=" + partition.name,
          fmt::format("CfgTRES=cpu={},mem={}M", has.cpus, has.mebibytes)};
}

Words hostsIn(const std::string& list) {
  auto hosts = expandHostList(list);
  if (!hosts || hosts->empty())
    throw Refusal(list.empty() ? "host list is empty" : "Invalid hostlist: " + list);
  return std::move(*hosts);
}

std::vector<Words> nodeRecords(const std::string& list) {
  BatchClient client;
  Words unseen = list.empty() ? Words() : hostsIn(list);
  std::vector<Words> records;
  for (const Pool& pool : listPools(client)) {
    for (const NodeView& node : viewNodes(client, pool)) {
      if (list.empty() || std::erase(unseen, node.name) > 0)
        records.push_back(nodeLines(pool.partition, node));
    }
  }
  if (!unseen.empty()) throw PlainRefusal(fmt::format("Node {} not found", unseen.front()));
  return records;
}

/// A path stands for the names in that file.
std::string hostList(const std::string& given, bool sorted) {
  constexpr std::size_t mostBytes = 4'194'304;
  const std::string text = given.starts_with('/') ? readFile(given, mostBytes) : given;
  Words hosts = hostsIn(joined(split(text, " \t\n"), ","));
  if (sorted) {
    std::ranges::sort(hosts, [](const std::string& left, const std::string& right) {
      return strverscmp(left.c_str(), right.c_str()) < 0;
    });
  }
  return formatHostList(hosts) + '\n';
}

std::string configLines() {
  const NameValues settings{{"ClusterName", std::string(clusterName)},
                            {"KillWait", fmt::format("{} sec", killWait.count())},
                            {"MaxArraySize", std::to_string(maxArraySize)},
                            {"SelectType", "select/cons_tres"},
                            {"SelectTypeParameters", "CR_CORE"}};
  std::string text;
  for (const auto& [name, value] : settings) text += fmt::format("{:<24}= {}\n", name, value);
  return text;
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
  if (is("hostnames")) {
    return joined(hostsIn(name.empty() ? variable("SLURM_JOB_NODELIST").value_or("") : name),
                  "\n") +
           '\n';
  }
  if (is("hostlistsorted")) return hostList(name, !is("hostlist"));
  if (is("config")) return configLines();
  const auto recordsOf = is("partitions") || is("partitionname") ? partitionRecords
                         : is("jobs") || is("jobid")             ? jobRecords
                         : is("nodes") || is("nodename")         ? nodeRecords
                                                                 : nullptr;
  if (recordsOf == nullptr)
    throw PlainRefusal(fmt::format("invalid entity:{} for keyword:show", entity));
  std::string text;
  for (Words& lines : recordsOf(name)) {
    for (std::string& line : lines) line = printable(line);
    text += fmt::format("{}\n{}", fmt::join(lines, oneLineEach ? " " : "\n   "),
                        oneLineEach ? "" : "\n");
  }
  return text.empty() ? "No jobs in the system\n" : text;
}

}  // namespace batchite::hpc
