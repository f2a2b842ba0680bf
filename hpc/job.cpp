#include "hpc/job.hpp"

#include <string_view>
#include <type_traits>

#include <fmt/format.h>

#include "api/http/message.hpp"
#include "hpc/refusal.hpp"

namespace batchite::hpc {
namespace {

template <class Job, class Visit>
void visitMembers(Job& job, const Visit& visit) {
  visit("submitter", job.submitter);
  visit("name", job.name);
  visit("partition", job.partition);
  visit("user", job.user);
  visit("account", job.account);
  visit("comment", job.comment);
  visit("command", job.command);
  visit("submitHost", job.submitHost);
  visit("submitDirectory", job.submitDirectory);
  visit("directory", job.directory);
  visit("input", job.input);
  visit("output", job.output);
  visit("error", job.error);
  visit("array", job.array);
  visit("dependency", job.dependency);
  visit("token", job.token);
  visit("nodes", job.nodes);
  visit("tasks", job.tasks);
  visit("tasksPerNode", job.tasksPerNode);
  visit("cpusPerTask", job.cpusPerTask);
  visit("cpusOnNode", job.cpusOnNode);
  visit("mebibytes", job.mebibytes);
  visit("mebibytesPerCpu", job.mebibytesPerCpu);
  visit("gpusPerNode", job.gpusPerNode);
  visit("minutes", job.minutes);
  visit("append", job.append);
  visit("label", job.label);
  visit("held", job.held);
  visit("killOnInvalidDependency", job.killOnInvalidDependency);
}

constexpr const char* noSuchNodes = "Requested node configuration is not available";

int dividedUp(int total, int parts) {
  return (total + parts - 1) / parts;
}

void chooseNodes(JobRequest& request, const Partition& partition) {
  JobDescription& job = request.job;
  const int cpus = std::max(job.cpusPerTask, 1);
  const int room = request.overcommit ? maxHosts : partition.node.cpus / cpus;
  if (room < std::max(job.tasksPerNode, 1)) {
    throw Rejection(fmt::format("CPU count per node can not be satisfied: a node of {} has {}",
                                partition.name, partition.node.cpus),
                    noSuchNodes, request.originOf({"cpus-per-task", "ntasks-per-node"}));
  }
  if (job.tasks > 0 && job.nodes > job.tasks) {
    request.warnings.push_back(fmt::format(
        "can't run {0} processes on {1} nodes, setting nnodes to {0}", job.tasks, job.nodes));
    job.nodes = job.tasks;
  }
  const int needed = dividedUp(job.tasks, job.tasksPerNode > 0 ? job.tasksPerNode : room);
  const std::string origin = request.originOf({"nodes", "ntasks"});
  if (job.nodes > 0 && job.nodes < needed) {
    throw Rejection(fmt::format("{} tasks need {} nodes of {}, not {}", job.tasks, needed,
                                partition.name, job.nodes),
                    noSuchNodes, origin);
  }
  const bool counted = job.nodes > 0;
  if (!counted) {
    job.nodes = std::max(needed, 1);
    if (partition.node.gpus > 0 && job.tasks != 1) {
      job.nodes = std::max(job.nodes, dividedUp(request.gpus, partition.node.gpus));
    }
  }
  if (job.nodes > partition.maxNodes) {
    throw Rejection(
        fmt::format("the job needs {} nodes, and {} has at most {}", job.nodes, partition.name,
                    partition.maxNodes),
        counted ? "Node count specification invalid" : "More processors requested than permitted",
        origin);
  }
  if (job.nodes > 1 && !partition.spansNodes()) {
    throw Rejection(
        fmt::format("Batch runs a job on several nodes only where MaxNodes is at most {}",
                    Partition::mostCommunicatingNodes),
        "Node count specification invalid", origin);
  }
  job.cpusOnNode = partition.node.cpus;
}

void checkMemoryAndGpus(JobRequest& request, const Partition& partition) {
  JobDescription& job = request.job;
  const std::int64_t tasks = dividedUp(job.taskCount(), job.nodes);
  const auto gpus = std::max<std::int64_t>(
      {job.gpusPerNode, dividedUp(request.gpus, job.nodes), tasks * request.gpusPerTask});
  // Of a size outside the catalogue, only the CPUs are known.
  if (partition.node.mebibytes == 0) return;
  const auto cpus = std::min<std::int64_t>(tasks * std::max(job.cpusPerTask, 1), job.cpusOnNode);
  if (std::max<std::int64_t>(job.mebibytes, cpus * job.mebibytesPerCpu) >
      partition.node.mebibytes) {
    throw Rejection(
        fmt::format("Memory specification can not be satisfied: a node of {} has {} MiB",
                    partition.name, partition.node.mebibytes),
        noSuchNodes, request.originOf({"mem", "mem-per-cpu"}));
  }
  if (gpus > partition.node.gpus) {
    throw Rejection(fmt::format("a node of {} has {} GPUs", partition.name, partition.node.gpus),
                    noSuchNodes,
                    request.originOf({"gres", "gpus", "gpus-per-node", "gpus-per-task"}));
  }
  job.gpusPerNode = static_cast<int>(gpus);
}

void chooseTimeLimit(JobRequest& request, const Partition& partition) {
  const int most = partition.maxMinutes;
  const auto exceeds = [&](int minutes) {
    return most != noTimeLimit && (minutes == noTimeLimit || minutes > most);
  };
  request.job.minutes =
      request.minutes.value_or(exceeds(partition.defaultMinutes) ? most : partition.defaultMinutes);
  if (exceeds(request.job.minutes)) {
    throw Rejection(
        fmt::format("the time limit of {} is {}", partition.name, formatTimeLimit(most)),
        "Requested time limit is invalid (missing or exceeds some limit)",
        request.originOf({"time"}));
  }
}

}  // namespace

NameValues toPairs(const JobDescription& job) {
  NameValues pairs;
  visitMembers(job, [&]<class Member>(const char* name, const Member& member) {
    if (member == Member{}) return;
    if constexpr (std::is_same_v<Member, std::string>) {
      pairs.push_back({name, member});
    } else {
      pairs.push_back({name, std::to_string(static_cast<int>(member))});
    }
  });
  return pairs;
}

JobDescription jobFromPairs(const NameValues& pairs) {
  JobDescription job;
  visitMembers(job, [&]<class Member>(const char* name, Member& member) {
    const std::string_view text = api::findNoCase(pairs, name).value_or("");
    if constexpr (std::is_same_v<Member, std::string>) {
      member = text;
    } else {
      member = static_cast<Member>(parseCount(text).value_or(0));
    }
  });
  job.nodes = std::max(job.nodes, 1);
  return job;
}

std::string JobRequest::originOf(std::initializer_list<const char*> options) const {
  for (const char* option : options) {
    if (const auto found = origins.find(option); found != origins.end()) return found->second;
  }
  return "";
}

void fitToPartition(JobRequest& request, const Partition& partition) {
  if (partition.state != "UP") {
    throw Rejection(fmt::format("{} is {}", partition.name, partition.state),
                    "Required partition not available (inactive or drain)",
                    request.originOf({"partition"}));
  }
  chooseNodes(request, partition);
  checkMemoryAndGpus(request, partition);
  chooseTimeLimit(request, partition);
  request.job.partition = partition.name;
}

std::vector<int> tasksByNode(int tasks, int nodes) {
  std::vector<int> counts(nodes, tasks / nodes);
  for (int node = 0; node < tasks % nodes; ++node) ++counts[node];
  return counts;
}

}  // namespace batchite::hpc
