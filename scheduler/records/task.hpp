#pragma once

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "base/compact/boxed.hpp"
#include "base/compact/short_text.hpp"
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

  bool operator==(const Range&) const = default;
};

struct ExitOptions {
  std::optional<JobAction> jobAction;
  std::optional<DependencyAction> dependencyAction;

  bool operator==(const ExitOptions&) const = default;
};

struct ExitConditions {
  struct ForCodes {
    Range codes;
    ExitOptions options;

    bool operator==(const ForCodes&) const = default;
  };
  std::vector<ForCodes> byCode;  ///< They do not overlap.
  std::optional<ExitOptions> preProcessingError;
  std::optional<ExitOptions> fileUploadError;
  ExitOptions otherwise;

  bool operator==(const ExitConditions&) const = default;
};

struct Dependencies {
  std::vector<std::string> ids;
  std::vector<Range> ranges;

  [[nodiscard]] bool empty() const { return ids.empty() && ranges.empty(); }
  bool operator==(const Dependencies&) const = default;
};

/// What each node of a multi-instance task runs first.
struct Coordination {
  std::string commandLine;
  CommandSettings settings;
};

struct TaskSpec;

/// What most tasks have in common with their neighbours, and so share.
struct TaskDetails {
  CommandSettings settings;  ///< Not for a task that has differences: see `settingsOf`.
  ExitConditions exitConditions;
  Dependencies dependencies;
  std::string affinityId;
  int instances = 1;
  std::shared_ptr<const Coordination> coordination;
  Document document;
  /// If set, `settings` and `document` are empty here, and are found in the original.
  std::shared_ptr<const TaskDetails> original;
  CommandSettings (*unpackSettings)(const TaskSpec&) = nullptr;
};

struct TaskSpec {
  std::string id;
  ShortText commandLine;
  [[no_unique_address]] Constraints constraints;
  int slots = 1;
  std::shared_ptr<const TaskDetails> details;  ///< Never null.
  /// How the task differs from the shared document, such as in the names of its files. They are
  /// packed, and the scheduler never looks inside.
  Boxed<ShortText> differences;
};

/// A task that differs from its shared details has its settings rebuilt on each call. They are
/// needed only to start its command, so keeping them would waste memory.
inline std::shared_ptr<const CommandSettings> settingsOf(const TaskSpec& spec) {
  if (spec.differences->empty()) return {spec.details, &spec.details->settings};
  return std::make_shared<const CommandSettings>(spec.details->unpackSettings(spec));
}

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

  bool operator==(const Subtask&) const = default;
};

/// Members that most tasks of a very large job leave empty.
struct TaskExtras {
  std::optional<Time> lastRequeue;
  int reactivations = 0;
  ResourceUse use;
  std::vector<std::shared_ptr<Disk>> subtaskDisks;  ///< Its other nodes, if it has several.
  /// The primary's first. Empty if the latest attempt ran no coordination command.
  std::vector<Subtask> subtasks;

  bool operator==(const TaskExtras&) const = default;
};

/// A job may have millions, so a member that most of them do not need belongs in `extras`.
/// `no_unique_address` lets the next small members use the padding at the end of a larger one.
struct Task {
  TaskSpec spec;
  Job* job = nullptr;
  std::uint64_t serial = 0;
  Time created;
  Time modified;
  [[no_unique_address]] Lifecycle<TaskState> life;

  Wait wait = Wait::none;
  bool cleanedUp = false;
  NodeKind queuedUnder = NodeKind::host;
  int requeues = 0;
  std::uint32_t dependenciesMet = 0;  ///< Counted through the ids, then the ranges.
  Dependents::iterator blockedOn;     ///< While it waits for a dependency.

  [[no_unique_address]] Execution execution;
  int exits = 0;  ///< Attempts that ended by themselves, which is what a rule's exit codes count.
  std::shared_ptr<Disk> disk;  ///< Where it is or last was placed.
  Time readySince;
  RunId run = 0;
  Timer timer{Alarm::taskStage,
              this};     ///< Its pickup, then its lifetime; once completed, its retention time.
  Duration wallClock{};  ///< Over all its attempts.
  Duration waited{};
  Boxed<TaskExtras> extras;

  /// Without the counts, which only sums over many tasks have.
  [[nodiscard]] Statistics statistics() const { return {extras->use, wallClock, waited}; }

  [[nodiscard]] bool placed() const {
    return life.state == TaskState::preparing || life.state == TaskState::running;
  }

  /// Of a placed task; the primary is first.
  [[nodiscard]] std::vector<Node*> nodes() const {
    std::vector<Node*> all{disk->node};
    for (const auto& other : extras->subtaskDisks) all.push_back(other->node);
    return all;
  }
};

/// What a running task's latest attempt has taken of its pool so far.
inline double slotHoursOfAttempt(const Task& task, Time now) {
  const std::chrono::duration<double, std::ratio<3600>> length = now - task.life.since;
  return length.count() * task.spec.slots * task.spec.details->instances;
}

}  // namespace batchite::scheduler
