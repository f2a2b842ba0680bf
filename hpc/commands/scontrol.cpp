#include <algorithm>
#include <filesystem>
#include <string>
#include <vector>

#include <fmt/format.h>
#include <unistd.h>

#include "api/http/message.hpp"
#include "base/printable.hpp"
#include "hpc/batch/catch_up.hpp"
#include "hpc/batch/pools.hpp"
#include "hpc/commands/commands.hpp"
#include "hpc/commands/job_list.hpp"
#include "hpc/refusal.hpp"
#include "hpc/syntax/file_pattern.hpp"
#include "hpc/syntax/slurm_conf.hpp"

namespace batchite::hpc {
namespace {

constexpr std::size_t maxConfBytes = 4'194'304;

/// Slurm's settings of a partition that mean nothing to a pool.
constexpr std::string_view inertPartitionKeys =
    "allocnodes allowaccounts allowgroups allowqos alternate cpubind defmempercpu defmempernode "
    "denyaccounts denyqos disablerootjobs exclusiveuser gracetime hidden jobdefaults lln "
    "maxcpuspernode maxmempercpu maxmempernode oversubscribe overtimelimit preemptmode priority "
    "priorityjobfactor prioritytier qos reqresv rootonly shared tresbillingweights";

/// Takes `PartitionName=NAME`, `Partition=NAME` or `partition NAME` out of the words.
std::string takePartitionName(Words& words) {
  for (auto word = words.begin(); word != words.end(); ++word) {
    std::string_view value = *word;
    const std::string key = lower(takePart(value, "="));
    if (key != "partitionname" && key != "partition") continue;
    const bool apart = word->find('=') == std::string::npos && word + 1 != words.end();
    std::string name = apart ? word[1] : std::string(value);
    words.erase(word, word + (apart ? 2 : 1));
    if (!name.empty()) return name;
    break;
  }
  throw Refusal("PartitionName must be given: only partitions can be created, updated and deleted");
}

void applyWords(const Voice& voice, Partition& partition, const Words& words) {
  for (const std::string& word : words) {
    std::string_view value = word;
    const std::string key = lower(takePart(value, "="));
    if (applySetting(partition, key, value)) continue;
    if (const auto hosts = key == "nodes" ? expandHostList(value) : std::nullopt) {
      partition.maxNodes = static_cast<int>(hosts->size());
    } else if (isOneOf(key, inertPartitionKeys)) {
      voice.warn(noEffect({}, word));
    } else {
      throw PlainRefusal(
          fmt::format("Update of this parameter is not supported: {}\nRequest aborted", word));
    }
  }
  completePartition(partition);
}

void changePartition(const Voice& voice, std::string_view action, Words words) {
  const std::string name = takePartitionName(words);
  BatchClient client;
  const std::vector<Pool> pools = listPools(client);
  const Pool* old = findPool(pools, name);
  if (action == "create" && old != nullptr && old->exists) {
    throw PlainRefusal("Error creating the partition: Duplicate partition name");
  }
  if (action != "create" && old == nullptr) {
    throw PlainRefusal(fmt::format("slurm_{} error: {}", action, invalidPartition));
  }
  if (action == "delete") {
    deletePartition(client, *old);
    return;
  }
  Partition partition = old != nullptr ? old->partition : Partition{};
  // The built-in partition is the default only for want of another.
  if (equalNoCase(name, builtInPartition)) partition.isDefault = false;
  if (old == nullptr) applySetting(partition, "PartitionName", name);
  applyWords(voice, partition, words);
  if (old != nullptr) checkChange(client, *old, partition);
  savePartition(client, partition, voice);
}

void importPartitions(const Voice& voice, const Words& files) {
  if (files.size() != 1) throw Refusal("import takes one file, or - for standard input");
  const auto [partitions, notes] = parseSlurmConf(readFile(files.front(), maxConfBytes));
  for (const std::string& note : notes) voice.warn(note);
  if (partitions.empty()) {
    throw Refusal("There is no PartitionName in it. Add what `scontrol show partition` prints.");
  }
  BatchClient client;
  const std::vector<Pool> pools = listPools(client);
  for (const Partition& partition : partitions) {
    if (const Pool* old = findPool(pools, partition.name)) checkChange(client, *old, partition);
  }
  for (const Partition& partition : partitions) {
    savePartition(client, partition, voice);
    writeOutput(fmt::format("PartitionName={} VmSize={} MinNodes={} MaxNodes={} MaxTime={}\n",
                            partition.name, partition.vmSize, partition.minNodes,
                            partition.maxNodes, formatTimeLimit(partition.maxMinutes)));
  }
}

void holdJobs(const Words& lists, bool held) {
  JobFilter filter;
  for (const std::string& list : lists) filter.addIds(list, "Invalid job id specified for job ");
  if (filter.ids.empty()) throw Refusal("No job identification provided");
  BatchClient client;
  const auto [jobs, unknownIds] = selectJobs(client, filter);
  if (!unknownIds.empty())
    throw PlainRefusal(fmt::format("Invalid job id specified for job {}", unknownIds.front()));
  for (const ListedJob& listed : jobs) {
    if (listed.job.ended)
      throw PlainRefusal(fmt::format("Job has already finished for job {}", listed.job.id));
    if (!listed.whole) throw Refusal("An array is held and released as a whole");
  }
  for (const ListedJob& listed : jobs) setHeld(client, listed.job, held);
  catchUp(client);
}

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

}  // namespace

int scontrol(const Voice& voice, const Words& words) {
  const Arguments arguments =
      parseQueryArguments(voice, words, "a,all d,details h,help o,oneliner Q,quiet",
                          "M,clusters= federation hide local");
  if (answerHelp(voice, arguments)) return 0;
  if (arguments.operands.empty()) throw UsageError("name a command, such as: show partition");
  const std::string action = lower(arguments.operands.front());
  const Words rest(arguments.operands.begin() + 1, arguments.operands.end());
  if (action == "show") {
    writeOutput(showEntity(rest, arguments.has("oneliner")));
  } else if (action == "create" || action == "update" || action == "delete") {
    changePartition(voice, action, rest);
  } else if (action == "import") {
    importPartitions(voice, rest);
  } else if (action == "hold" || action == "release") {
    holdJobs(rest, action == "hold");
  } else if (action == "ping") {
    BatchClient client;
    listPools(client);
    writeOutput(fmt::format("Slurmctld(primary) at {} is UP\n", clusterName));
  } else {
    throw PlainRefusal("invalid keyword: " + arguments.operands.front());
  }
  return 0;
}

}  // namespace batchite::hpc
