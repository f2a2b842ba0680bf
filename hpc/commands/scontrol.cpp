#include <algorithm>
#include <string>
#include <vector>

#include <fmt/format.h>

#include "hpc/batch/pools.hpp"
#include "hpc/commands/commands.hpp"
#include "hpc/commands/job_changes.hpp"
#include "hpc/commands/show.hpp"
#include "hpc/refusal.hpp"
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
  throw Refusal("PartitionName must be given, or for an update JobId");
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
  // The built-in partition is the default only when no other is.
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

}  // namespace

int scontrol(const Voice& voice, const Words& words) {
  const Arguments arguments =
      parseQueryArguments(voice, words, "M,clusters= a,all d,details h,help o,oneliner Q,quiet",
                          "federation hide local");
  if (answerHelp(voice, arguments)) return 0;
  if (arguments.operands.empty()) throw UsageError("name a command, such as: show partition");
  const std::string action = lower(arguments.operands.front());
  const Words rest(arguments.operands.begin() + 1, arguments.operands.end());
  if (action == "show") {
    writeOutput(showEntity(rest, arguments.has("oneliner")));
  } else if (action == "update" && namesJob(rest)) {
    updateJobs(voice, rest);
  } else if (action == "create" || action == "update" || action == "delete") {
    changePartition(voice, action, rest);
  } else if (action == "import") {
    importPartitions(voice, rest);
  } else if (isOneOf(action, "hold uhold release")) {
    holdJobs(rest, action != "release");
  } else if (action == "requeue" || action == "requeuehold") {
    requeueJobs(rest, action == "requeuehold");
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
