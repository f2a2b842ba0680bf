#pragma once

#include <map>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "scheduler/effects.hpp"
#include "scheduler/records/common.hpp"
#include "scheduler/records/fault.hpp"
#include "scheduler/records/identities.hpp"
#include "scheduler/records/task.hpp"
#include "scheduler/records/timers.hpp"

namespace batchite::scheduler {

struct RunResult {
  std::optional<int> exitCode;
  std::shared_ptr<const Problem> failure;
  bool retriable = false;  ///< It exited by itself, with a code other than 0.
  ResourceUse use;
  std::shared_ptr<const std::string> containerId;
  bool leftProcesses = false;
};

/// The real commands of one kind, as the limit on processes sees them.
struct ProcessLane {
  struct Held {
    StartProcess process;
    Duration maxWallClock;
  };
  int running = 0;
  std::map<RunId, Held> held;
};

/// What a node reports for a process that it has ended.
constexpr int killedExitCode(OperatingSystem os) {
  constexpr int controlCExit = -1073741510;
  return os == OperatingSystem::windows ? controlCExit : -9;
}

/// A multi-instance task's coordination command on one of its nodes.
struct Instance {
  Task* task;
  Subtask* subtask;
  std::shared_ptr<const Ensemble> ensemble;
};

/// Who is told when a run ends. A node's own run installs its packages and mounts.
using RunOwner = std::variant<Task*, Instance, SpecialRun*, Node*>;

/// A real command that waits out a throttled download.
struct DelayedProcess {
  StartProcess process;
  bool limited = false;
};

/// One attempt at one command, real or simulated.
struct Run {
  RunId id = 0;
  RunOwner owner;        ///< Null in a restored run, which is killed before anything else happens.
  Node* node = nullptr;  ///< Null if it has no command.
  bool real = false;
  OperatingSystem os = OperatingSystem::gnuLinux;
  std::optional<std::string> windowsCommandLine;  ///< Windows quotes it if it finds no program.
  /// None while it fetches its inputs, and the command's own while it uploads.
  std::optional<int> exitCodeIfKilled = killedExitCode(os);
  std::shared_ptr<const std::string> containerId;  ///< Once it has one.
  ProcessLane* lane = nullptr;  ///< Null if the limit on processes does not apply.
  RunResult planned;            ///< How a run with no process ends, when `finish` fires.
  RefusedUploads refusedUploads;
  std::unique_ptr<DelayedProcess> delayed;  ///< It starts when `finish` fires.
  RunId launchedAs = 0;  ///< An id taken when `delayed` starts, to order it among other runs.
  std::vector<UploadFault> uploadFaults;
  Timer finish{Alarm::runEnd, this};
  Timer limit{Alarm::runTimeLimit, this};
};

}  // namespace batchite::scheduler
