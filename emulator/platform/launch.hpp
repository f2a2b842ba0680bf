#pragma once

#include <string>
#include <vector>

#include "emulator/nodes/commands/environment.hpp"
#include "scheduler/effects.hpp"

namespace batchite::emulator {

/// A program's path, and then its arguments.
using CommandWords = std::vector<std::string>;

/// A command that must succeed before a run's own. What it prints is not the task's output.
struct SetUpStep {
  CommandWords words;
  std::string input;
  /// What its failure means, unless it exits with 127: then the task's program is missing.
  scheduler::LaunchFault fault = scheduler::LaunchFault::launchFailed;
  std::string complaint;  ///< What the step printed is added to this.
};

/// No string in it holds a NUL.
struct Launch {
  scheduler::RunId run = 0;
  bool keepLeftovers = false;  ///< What the command leaves running lives until the run is killed.
  std::string workingDirectory;
  std::string outputFile;
  std::string errorFile;
  std::string program;
  std::vector<std::string> arguments;
  Environment variables;
  std::vector<SetUpStep> steps;  ///< For a container, the last one prints its id last.
  /// Removes the container, if there is one, even after the emulator's death.
  CommandWords cleanUp;
};

}  // namespace batchite::emulator
