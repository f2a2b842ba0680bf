#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "scheduler/records/common.hpp"
#include "scheduler/records/node.hpp"
#include "scheduler/records/timers.hpp"

namespace batchite::scheduler {

enum class TaskState : std::uint8_t { active, preparing, running, completed };
enum class JobAction : std::uint8_t { none, disable, terminate };
enum class DependencyAction : std::uint8_t { satisfy, block };

template <>
struct Spelling<TaskState> {
  static constexpr std::array names{"active", "preparing", "running", "completed"};
};
template <>
struct Spelling<JobAction> {
  static constexpr std::array names{"none", "disable", "terminate"};
};
template <>
struct Spelling<DependencyAction> {
  static constexpr std::array names{"satisfy", "block"};
};

/// Both ends are included.
struct Range {
  int first = 0;
  int last = 0;
};

struct ExitOptions {
  std::optional<JobAction> jobAction;
  std::optional<DependencyAction> dependencyAction;
};

struct ExitConditions {
  struct ForCodes {
    Range codes;
    ExitOptions options;
  };
  std::vector<ForCodes> byCode;  ///< They do not overlap.
  std::optional<ExitOptions> preProcessingError;
  std::optional<ExitOptions> fileUploadError;
  ExitOptions otherwise;
};

struct Dependencies {
  std::vector<std::string> ids;
  std::vector<Range> ranges;

  [[nodiscard]] bool empty() const { return ids.empty() && ranges.empty(); }
};

/// What each node of a multi-instance task runs first.
struct Coordination {
  std::string commandLine;
  CommandSettings settings;
};

/// What most tasks have in common with their neighbours, and so share.
struct TaskDetails {
  CommandSettings settings;
  ExitConditions exitConditions;
  Dependencies dependencies;
  std::string affinityId;
  int instances = 1;
  std::shared_ptr<const Coordination> coordination;
  Document document;
};

struct TaskSpec {
  std::string id;
  std::string commandLine;
  Constraints constraints;
  int slots = 1;
  std::shared_ptr<const TaskDetails> details;  ///< Never null.
};

/// A task that is unfinished for so long is stopped.
inline constexpr Duration taskLifetime = std::chrono::days(180);

/// Why an `active` task is not on a node.
enum class Wait : std::uint8_t { none, pickup, dependency, slots, expired };

/// Blocked tasks, by the one thing that each waits for now.
using Dependents = std::multimap<std::string, Task*, LessNoCase>;

/// The coordination command on one of a task's nodes.
struct Subtask {
  RunId run = 0;  ///< While it runs, and then while what it left running lives.
  bool running = true;
  std::optional<int> exitCode;
  std::shared_ptr<const Problem> failure;
};

struct Task {
  TaskSpec spec;
  Job* job = nullptr;
  std::uint64_t serial = 0;
  Time created;
  Time modified;
  Lifecycle<TaskState> life;

  Wait wait = Wait::none;
  bool cleanedUp = false;
  NodeKind queuedUnder = NodeKind::host;
  std::uint32_t dependenciesMet = 0;  ///< Counted through the ids, then the ranges.
  Dependents::iterator blockedOn;     ///< While it waits for a dependency.

  Execution execution;
  int exits = 0;  ///< Attempts that ended by themselves, which is what a rule's exit codes count.
  int requeues = 0;
  std::optional<Time> lastRequeue;
  std::shared_ptr<Disk> disk;                       ///< Where it is or last was placed.
  std::vector<std::shared_ptr<Disk>> subtaskDisks;  ///< Its other nodes, if it has several.
  /// The primary's first. Empty if the latest attempt ran no coordination command.
  std::vector<Subtask> subtasks;
  Time readySince;
  RunId run = 0;
  Timer timer{Alarm::taskStage,
              this};  ///< Its pickup, then its lifetime; once completed, its retention time.
  Statistics statistics;

  [[nodiscard]] bool placed() const {
    return life.state == TaskState::preparing || life.state == TaskState::running;
  }

  /// Of a placed task; the primary is first.
  [[nodiscard]] std::vector<Node*> nodes() const {
    std::vector<Node*> all{disk->node};
    for (const auto& other : subtaskDisks) all.push_back(other->node);
    return all;
  }
};

/// What a running task's latest attempt has taken of its pool so far.
inline double slotHoursOfAttempt(const Task& task, Time now) {
  const std::chrono::duration<double, std::ratio<3600>> length = now - task.life.since;
  return length.count() * task.spec.slots * task.spec.details->instances;
}

}  // namespace batchite::scheduler
