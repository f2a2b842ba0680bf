#pragma once

#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/compact/boxed.hpp"
#include "base/compact/optional_time.hpp"
#include "base/text.hpp"
#include "base/time.hpp"
#include "scheduler/effects.hpp"

namespace batchite::scheduler {

/// What a client sent for a record, kept to be echoed. The scheduler never looks inside.
using Document = std::shared_ptr<const void>;

/// Specialised for each enum with `static constexpr std::array names`, in Azure's spelling.
template <class Enum>
struct Spelling;

template <class Enum>
constexpr std::string_view nameOf(Enum value) {
  return Spelling<Enum>::names.at(static_cast<std::size_t>(value));
}

template <class Enum>
constexpr std::optional<Enum> enumNamed(std::string_view name) {
  for (std::size_t index = 0; index < Spelling<Enum>::names.size(); ++index) {
    if (equalNoCase(Spelling<Enum>::names.at(index), name)) return static_cast<Enum>(index);
  }
  return std::nullopt;
}

/// A state, and the one before it. Azure does not remember passing states: a job that went from
/// `active` through `disabling` to `disabled` was previously `active`.
template <class State>
struct Lifecycle {
  Time since;
  Time previousSince;
  State state{};
  std::optional<State> previous;

  void enter(State next, Time now, bool leavingPassingState = false) {
    if (!leavingPassingState) {
      previous = state;
      previousSince = since;
    }
    state = next;
    since = now;
  }
};

/// An error that a record reports, as against one that refuses a request.
struct Problem {
  std::string code;
  std::string message;
  NameValues details;
  bool serverError = false;
  std::string advice;  ///< The emulator's own, so never part of Batch's answers.

  bool operator==(const Problem&) const = default;
};

/// What the options did for this machine's safety when some work was queued. Work that was stored
/// without it has these values.
struct Protection {
  NodeKind nodes = NodeKind::host;
  bool runsAdminStartTask = false;
};

struct User {
  std::string name;  ///< One of the pool's accounts; empty for an auto user.
  bool admin = false;
  bool taskScope = false;
};

/// How any kind of task's command line is to be run.
struct CommandSettings {
  NameValues environment;
  User user;
  std::shared_ptr<const ContainerSettings> container;
  bool getsToken = false;
  std::vector<ResourceFile> resourceFiles;
  std::vector<OutputFile> outputFiles;
  std::vector<PackageReference> packages;
};

struct Constraints {
  Duration maxWallClock = forever;
  Duration retention = std::chrono::days(7);
  int maxRetries = 0;  ///< -1 is endless.
};

/// Members that most executions leave empty.
struct ExecutionExtras {
  std::optional<Time> lastRetry;
  std::shared_ptr<const std::string> containerId;  ///< Once it has ended, if it ran in one.

  bool operator==(const ExecutionExtras&) const = default;
};

/// The latest attempt at a command.
struct Execution {
  OptionalTime start;
  OptionalTime end;
  Boxed<ExecutionExtras> extras;
  std::shared_ptr<const Problem> failure;
  std::optional<int> exitCode;
  int retries = 0;

  void setContainerId(const std::shared_ptr<const std::string>& id) {
    if (id != extras->containerId) extras.edit().containerId = id;
  }
};

/// A start, job preparation or job release task.
struct SpecialTask {
  std::string id;
  std::string commandLine;
  CommandSettings settings;
  Constraints constraints;
  bool waitForSuccess = true;
  bool rerunAfterReboot = true;
  Document document;  ///< Each node shows the start task that it ran.
};

/// At most `forever`.
constexpr Duration sumOf(Duration first, Duration second) {
  return after(Time(first), second).time_since_epoch();
}

inline ResourceUse& operator+=(ResourceUse& use, const ResourceUse& more) {
  use.userCpu += more.userCpu;
  use.kernelCpu += more.kernelCpu;
  use.readOperations += more.readOperations;
  use.writeOperations += more.writeOperations;
  use.readBytes += more.readBytes;
  use.writtenBytes += more.writtenBytes;
  return use;
}

/// What tasks have consumed: one task's over all its attempts, or the sum over many.
struct Statistics {
  ResourceUse use;
  Duration wallClock{};
  Duration wait{};
  int succeeded = 0;
  int failed = 0;
  int retries = 0;

  Statistics& operator+=(const Statistics& more) {
    use += more.use;
    wallClock = sumOf(wallClock, more.wallClock);
    wait = sumOf(wait, more.wait);
    succeeded += more.succeeded;
    failed += more.failed;
    retries += more.retries;
    return *this;
  }
};

}  // namespace batchite::scheduler
