#include "hpc/node/variables.hpp"

#include <algorithm>
#include <array>
#include <initializer_list>
#include <vector>

#include <fmt/format.h>
#include <sys/stat.h>
#include <unistd.h>

namespace batchite::hpc {
namespace {

constexpr const char* slotsVariable = "OMPI_MCA_orte_set_default_slots";

struct VariableSetter {
  Variables& variables;

  void operator()(std::initializer_list<const char*> names, const auto& value) const {
    for (const char* name : names) variables[name] = fmt::format("{}", value);
  }

  template <class Value>
  void ifGiven(std::initializer_list<const char*> names, const Value& value) const {
    if (value != Value{}) (*this)(names, value);
  }
};

/// As in `3(x2),2`.
std::string repeatedCounts(const std::vector<int>& counts) {
  Words runs;
  for (auto first = counts.begin(); first != counts.end();) {
    const auto next = std::find_if(first, counts.end(), [&](int count) { return count != *first; });
    runs.push_back(next - first > 1 ? fmt::format("{}(x{})", *first, next - first)
                                    : std::to_string(*first));
    first = next;
  }
  return joined(runs, ",");
}

void setSlurm(const VariableSetter& set, const JobDescription& job, const PatternValues& values,
              const Words& nodes) {
  set({"SLURM_JOB_ID", "SLURM_JOBID"}, values.jobId);
  set({"SLURM_JOB_NAME"}, job.name);
  set({"SLURM_JOB_USER"}, job.user);
  set({"SLURM_JOB_PARTITION"}, job.partition);
  set({"SLURM_CLUSTER_NAME"}, clusterName);
  set({"SLURM_SUBMIT_DIR"}, job.submitDirectory);
  set({"SLURM_SUBMIT_HOST"}, job.submitHost);
  set({"SLURM_JOB_NUM_NODES", "SLURM_NNODES"}, job.nodes);
  set({"SLURM_JOB_NODELIST", "SLURM_NODELIST"}, joined(nodes, ","));
  set({"SLURM_JOB_UID"}, getuid());
  set({"SLURM_JOB_GID"}, getgid());
  set({"SLURM_JOB_QOS"}, job.qosName());
  set({"SLURM_PRIO_PROCESS"}, 0);
  set({"SLURM_TOPOLOGY_ADDR_PATTERN"}, "node");
  std::vector<int> cpus = job.cpusOnNodes();
  set({"SLURM_JOB_CPUS_PER_NODE"}, repeatedCounts(cpus));
  // With no count of tasks, it says how many there is room for.
  for (int& count : cpus) count /= std::max(job.cpusPerTask, 1);
  const bool counted = job.tasks > 0 || job.tasksPerNode > 0;
  std::vector<int> tasks = counted ? job.tasksOnNodes() : cpus;
  if (job.tasksPerNode > 0) tasks.assign(job.nodes, job.tasksPerNode);
  set({"SLURM_TASKS_PER_NODE"}, repeatedCounts(tasks));
  if (job.submitter == Submitter::sbatch) {
    set({"ENVIRONMENT"}, "BATCH");
    set({"SLURM_NODE_ALIASES"}, "(null)");
    set.ifGiven({"SLURM_EXPORT_ENV"}, job.exports);
  }
  if (job.cyclic) set({"SLURM_DISTRIBUTION"}, "cyclic");
  if (job.append) set({"SLURM_OPEN_MODE"}, "a");
  if (job.overcommit) set({"SLURM_OVERCOMMIT"}, 1);
  set.variables.emplace("TMPDIR", "/tmp");
  set.ifGiven({"SLURM_GPUS"}, job.gpus);
  if (counted) set({"SLURM_NTASKS", "SLURM_NPROCS"}, job.taskCount());
  set.ifGiven({"SLURM_NTASKS_PER_NODE"}, job.tasksPerNode);
  set.ifGiven({"SLURM_CPUS_PER_TASK"}, job.cpusPerTask);
  set.ifGiven({"SLURM_MEM_PER_NODE"}, job.mebibytes);
  set.ifGiven({"SLURM_MEM_PER_CPU"}, job.mebibytesPerCpu);
  set.ifGiven({"SLURM_GPUS_ON_NODE"}, job.gpusPerNode);
  set.ifGiven({"SLURM_JOB_ACCOUNT"}, job.account);
  set.ifGiven({"SLURM_JOB_DEPENDENCY"}, job.dependency);
  if (!values.arrayIndex) return;
  const ArraySpec array = job.elements();
  set({"SLURM_ARRAY_JOB_ID"}, values.arrayJobId);
  set({"SLURM_ARRAY_TASK_ID"}, *values.arrayIndex);
  set({"SLURM_ARRAY_TASK_COUNT"}, array.indices.size());
  set({"SLURM_ARRAY_TASK_MIN"}, array.indices.front());
  set({"SLURM_ARRAY_TASK_MAX"}, array.indices.back());
  set({"SLURM_ARRAY_TASK_STEP"}, array.step());
}

void setPbs(const VariableSetter& set, const JobDescription& job, const PatternValues& values) {
  const std::string index = values.arrayIndex ? fmt::format("[{}]", *values.arrayIndex) : "";
  set({"PBS_JOBID"}, fmt::format("{}{}.{}", values.arrayJobId, index, clusterName));
  set({"PBS_JOBNAME"}, job.name);
  set({"PBS_ENVIRONMENT"}, "PBS_BATCH");
  set({"PBS_QUEUE", "PBS_O_QUEUE"}, job.partition);
  set({"PBS_O_WORKDIR"}, job.submitDirectory);
  set({"PBS_O_HOST"}, job.submitHost);
  set({"PBS_O_LOGNAME"}, job.user);
  set({"PBS_NUM_NODES"}, job.nodes);
  set({"PBS_NUM_PPN"}, job.tasksOnNodes().front());
  set({"PBS_NP"}, job.taskCount());
  set({"PBS_NODENUM"}, 0);
  set({"PBS_TASKNUM"}, 1);
  set({"NCPUS"}, std::max(job.cpusPerTask, 1));
  if (!values.arrayIndex) return;
  set({"PBS_ARRAY_ID"}, fmt::format("{}[].{}", values.arrayJobId, clusterName));
  set({"PBS_ARRAY_INDEX", "PBS_ARRAYID"}, *values.arrayIndex);
}

void setLsf(const VariableSetter& set, const JobDescription& job, const PatternValues& values,
            const Words& nodes) {
  const std::string index = values.arrayIndex ? fmt::format("[{}]", *values.arrayIndex) : "";
  set({"LSB_JOBID"}, values.arrayJobId);
  set({"LSB_BATCH_JID"}, fmt::format("{}{}", values.arrayJobId, index));
  set({"LSB_JOBNAME"}, job.name + index);
  set({"LSB_JOBINDEX"}, values.arrayIndex.value_or(0));
  set({"LSB_QUEUE"}, job.partition);
  set({"LS_SUBCWD"}, job.submitDirectory);
  set({"LSB_SUB_HOST"}, job.submitHost);
  set({"LSB_DJOB_NUMPROC", "LSB_MAX_NUM_PROCESSORS"}, job.taskCount());
  set({"LSB_HOSTS"}, joined(hostOfEachTask(job, nodes), " "));
  const std::vector<int> counts = job.tasksOnNodes();
  Words slots;
  for (const std::string& node : nodes)
    slots.push_back(fmt::format("{} {}", node, counts[slots.size()]));
  set({"LSB_MCPU_HOSTS"}, joined(slots, " "));
  if (!values.arrayIndex) return;
  set({"LSB_JOBINDEX_END"}, job.elements().indices.back());
  set({"LSB_JOBINDEX_STEP"}, job.elements().step());
}

}  // namespace

void restoreJobVariables(Variables& variables, const JobDescription& job,
                         const PatternValues& values, const Words& nodes) {
  Variables all;
  setSlurm({all}, job, values, nodes);
  for (const char* name : {"SLURM_CPUS_PER_TASK", "SLURM_NTASKS_PER_NODE", "SLURM_EXPORT_ENV"})
    all.erase(name);
  variables.merge(all);
}

void addJobVariables(Variables& variables, const JobDescription& job, const PatternValues& values,
                     const Words& nodes, const std::string& hostFile) {
  const VariableSetter set{variables};
  if (job.submitter == Submitter::qsub) {
    setPbs(set, job, values);
    set({"PBS_NODEFILE"}, hostFile);
    for (const std::string name : {"HOME", "PATH", "SHELL"}) {
      if (variables.contains(name)) variables["PBS_O_" + name] = variables.at(name);
    }
  } else if (job.submitter == Submitter::bsub) {
    setLsf(set, job, values, nodes);
    set({"LSB_DJOB_HOSTFILE"}, hostFile);
  } else {
    setSlurm(set, job, values, nodes);
    addTaskVariables(variables, values, {values}, job.cpusOnNodes().front());
  }
  // Open MPI would see a scheduler's variables and try to reach the nodes by name. These make it
  // start the tasks on this machine.
  variables.insert({{"OMPI_MCA_ras", "^slurm,tm,lsf"},
                    {"OMPI_MCA_plm", "^slurm,tm,lsf"},
                    {slotsVariable, std::to_string(job.taskCount())}});
}

void addStepVariables(Variables& variables, const std::vector<PatternValues>& tasks) {
  Words nodes;
  std::vector<int> counts;
  for (const PatternValues& task : tasks) {
    if (task.localRank == 0) {
      nodes.push_back(task.nodeName);
      counts.push_back(0);
    }
    ++counts.at(task.nodeNumber);
  }
  const mode_t mask = umask(0);
  umask(mask);
  const VariableSetter set{variables};
  set({"SLURM_STEP_ID", "SLURM_STEPID"}, tasks.front().step.value_or(0));
  set({"SLURM_STEP_NUM_TASKS", "SLURM_NTASKS", "SLURM_NPROCS"}, tasks.size());
  set({"SLURM_STEP_NUM_NODES", "SLURM_NNODES"}, nodes.size());
  set({"SLURM_STEP_NODELIST"}, joined(nodes, ","));
  set({"SLURM_STEP_TASKS_PER_NODE", "SLURM_TASKS_PER_NODE"}, repeatedCounts(counts));
  set({"SLURM_LAUNCH_NODE_IPADDR", "SLURM_SRUN_COMM_HOST"}, "127.0.0.1");
  set({"SLURM_UMASK"}, fmt::format("{:04o}", mask));
}

void addTaskVariables(Variables& variables, const PatternValues& values,
                      const std::vector<PatternValues>& tasks, int cpusOnNode) {
  Words neighbours;
  for (const PatternValues& task : tasks) {
    if (task.nodeNumber == values.nodeNumber) neighbours.push_back(std::to_string(task.rank));
  }
  // Linux limits the size of a variable.
  constexpr std::size_t mostListed = 10'000;
  const VariableSetter set{variables};
  if (neighbours.size() <= mostListed) set({"SLURM_GTIDS"}, joined(neighbours, ","));
  set({"SLURM_CPUS_ON_NODE"}, cpusOnNode);
  set({"SLURM_PROCID"}, values.rank);
  set({"SLURM_LOCALID"}, values.localRank);
  set({"SLURM_NODEID"}, values.nodeNumber);
  set({"SLURMD_NODENAME", "SLURM_TOPOLOGY_ADDR"}, values.nodeName);
}

bool describesJob(std::string_view name) {
  constexpr auto prefixes = std::to_array<std::string_view>(
      {"SLURM_", "SLURMD_", "PBS_", "LSB_", "AZ_BATCH_", "CCP_NODES", slotsVariable});
  return std::ranges::any_of(prefixes, [&](auto prefix) { return name.starts_with(prefix); });
}

Words hostOfEachTask(const JobDescription& job, const Words& nodes) {
  const std::vector<int> counts = job.tasksOnNodes();
  Words hosts;
  for (std::size_t node = 0; node < nodes.size(); ++node)
    hosts.insert(hosts.end(), counts[node], nodes[node]);
  return hosts;
}

}  // namespace batchite::hpc
