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

/// The command that submitted a job.
enum class Submitter : std::uint8_t { sbatch, srun, qsub, bsub };

/// A job, whichever scheduler's words described it. It is kept as the Batch job's metadata. A count
/// of 0 was not asked for.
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
  std::string token;  ///< Lets a submission whose answer was lost know its own job.
  int nodes = 0;
  int tasks = 0;
  int tasksPerNode = 0;
  int cpusPerTask = 0;
  int cpusOnNode = 0;
  int mebibytes = 0;
  int mebibytesPerCpu = 0;
  int gpusPerNode = 0;
  int minutes = noTimeLimit;
  bool append = false;
  bool label = false;
  bool held = false;
  bool killOnInvalidDependency = false;

  [[nodiscard]] int taskCount() const {
    return tasks > 0 ? tasks : nodes * std::max(tasksPerNode, 1);
  }
  [[nodiscard]] std::int64_t cpuCount() const {
    return std::int64_t{taskCount()} * std::max(cpusPerTask, 1);
  }
  /// A plain job counts as an array with the one index 0.
  [[nodiscard]] ArraySpec elements() const {
    return parseArraySpec(array).value_or(ArraySpec{.indices = {0}});
  }
  [[nodiscard]] bool startsHeld() const { return held || !dependency.empty(); }
};

NameValues toPairs(const JobDescription& job);
JobDescription jobFromPairs(const NameValues& pairs);

/// All that a submitting command was told.
struct JobRequest {
  JobDescription job;
  std::string script;  ///< Empty for `srun`.
  Words arguments;     ///< The script's, or the whole of `srun`'s command.
  std::string exports = "ALL";
  std::optional<int> minutes;
  int gpus = 0;
  int gpusPerTask = 0;
  bool overcommit = false;
  bool wait = false;
  bool parsable = false;
  bool quiet = false;
  bool dryRun = false;
  bool testOnly = false;
  Words warnings;
  std::map<std::string, std::string> origins;  ///< The directive that last set each option.

  [[nodiscard]] std::string originOf(std::initializer_list<const char*> options) const;
};

/// Decides the job's nodes and time limit, or throws `Rejection` if the partition cannot run it.
void fitToPartition(JobRequest& request, const Partition& partition);

/// How many tasks each node gets: as evenly as can be, the first nodes taking the rest.
std::vector<int> tasksByNode(int tasks, int nodes);

}  // namespace batchite::hpc
