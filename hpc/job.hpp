#pragma once

#include <algorithm>
#include <cstdint>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/partitions/partition.hpp"
#include "base/text.hpp"
#include "hpc/syntax/lists.hpp"
#include "hpc/syntax/times.hpp"
#include "hpc/syntax/words.hpp"

namespace batchite::hpc {

using api::batchIdPrefix;
using api::builtInPartition;
using api::Hardware;
using api::Partition;
using api::poolId;

inline constexpr std::string_view clusterName = "batchite";
/// Each node takes a process, and by default an emulator runs 128 at once.
inline constexpr int mostNodesOfJob = 100;

/// The command that submitted a job.
enum class Submitter : std::uint8_t { sbatch, srun, qsub, bsub };

/// A job, whether it was described for Slurm, PBS or LSF. It is kept as the Batch job's metadata. A
/// count of 0 means that the user gave none.
struct JobDescription {
  Submitter submitter = Submitter::sbatch;
  std::string name;
  std::string partition;
  std::string user;
  std::string account;
  std::string comment;
  std::string command;
  std::string submitHost;
  std::string submitDirectory;
  std::string directory;
  /// Patterns. With no `error` it joins the output, and with no `output` both are Batch's files.
  std::string input;
  std::string output;
  std::string error;
  std::string array;
  std::string dependency;
  std::string token;  ///< Lets a submission find its own job if Batch's answer was lost.
  std::string qos;
  std::string signal;       ///< As `--signal` takes it.
  std::string begin;        ///< In UTC.
  std::string umask;        ///< In decimal.
  std::string exports;      ///< The names in `--export`, unless it has `ALL`.
  std::string inputSocket;  ///< Where an `srun` offers its standard input.
  int nodes = 0;
  int tasks = 0;
  int tasksPerNode = 0;
  int cpusPerTask = 0;
  int cpusOnNode = 0;  ///< All that a node has.
  int leastCpus = 0;
  int gpus = 0;
  /// The slots that each of its tasks takes. With 0, the job is a multi-instance task on whole
  /// nodes.
  int slots = 0;
  int mebibytes = 0;
  int mebibytesPerCpu = 0;
  int gpusPerNode = 0;
  int minutes = noTimeLimit;
  bool append = false;
  bool label = false;
  bool held = false;
  bool killOnInvalidDependency = false;
  bool sharesNodes = false;
  bool overcommit = false;
  bool cyclic = false;
  bool killOnBadExit = false;
  bool noRequeue = false;
  bool gradual = false;  ///< Each element is added when its own dependency is met.

  // What commands note as the job goes on.

  bool untouched = false;  ///< See `Job::isUntouched`.
  bool watched = false;    ///< Another job waits for it to start, or for one of its elements.
  bool cancelled = false;
  std::string cancelledElements;
  std::string orders;
  int skippedIds = 0;  ///< If not 0, this is a placeholder that uses up so many ids.

  [[nodiscard]] int taskCount() const {
    return tasks > 0 ? tasks : nodes * std::max(tasksPerNode, 1);
  }
  [[nodiscard]] std::int64_t cpuCount() const {
    return std::int64_t{overcommit ? nodes : taskCount()} * std::max(cpusPerTask, 1);
  }
  [[nodiscard]] std::string qosName() const { return qos.empty() ? "normal" : qos; }
  [[nodiscard]] std::vector<int> tasksOnNodes() const;
  [[nodiscard]] std::vector<int> cpusOnNodes() const;
  /// Batch's tasks for each element.
  [[nodiscard]] int batchTasks() const { return slots > 0 ? nodes : 1; }
  /// Whether Batch ends the job as soon as its one element ends. Exit conditions do that, so
  /// Batch's reason is `TaskFailed` even after a success.
  [[nodiscard]] bool endsAtOnce() const { return slots > 0 && array.empty(); }
  /// A plain job counts as an array with the one index 0.
  [[nodiscard]] ArraySpec elements() const {
    return parseArraySpec(array).value_or(ArraySpec{.indices = {0}});
  }
  [[nodiscard]] bool startsHeld() const { return held || !dependency.empty() || !begin.empty(); }
};

NameValues toPairs(const JobDescription& job);
JobDescription jobFromPairs(const NameValues& pairs);

/// The options that only a step has.
struct StepWishes {
  Words required;
  Words excluded;
  int firstNode = 0;
  std::optional<int> patience;  ///< The seconds that it will wait for CPUs.
  bool exact = false;
  bool overlap = false;
};

/// All that a submitting command was told.
struct JobRequest {
  JobDescription job;
  std::string script;  ///< Empty for `srun`.
  Words arguments;     ///< The script's, or the whole of `srun`'s command.
  std::string exports = "ALL";
  std::optional<int> minutes;
  std::string begin;
  StepWishes step;
  int gpusPerTask = 0;
  int cpusPerGpu = 0;
  bool exclusive = false;
  bool wait = false;
  bool parsable = false;
  bool quiet = false;
  bool dryRun = false;
  bool testOnly = false;
  Words warnings;
  std::map<std::string, std::string> origins;  ///< The directive that last set each option.

  [[nodiscard]] std::string originOf(std::initializer_list<const char*> options) const;
};

/// The slots that a job takes on each of its nodes, if they have `slotsPerNode`.
int slotsFor(const JobDescription& job, const Hardware& node, int slotsPerNode);

/// Decides the job's nodes and time limit, or throws `Rejection` if the partition cannot run it.
void fitToPartition(JobRequest& request, const Partition& partition);

}  // namespace batchite::hpc
