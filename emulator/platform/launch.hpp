#pragma once

#include <cerrno>
#include <functional>
#include <map>
#include <stdexcept>
#include <string>
#include <vector>

#include "emulator/platform/file_view.hpp"
#include "scheduler/effects.hpp"

namespace batchite::emulator {

using Environment = std::map<std::string, std::string, std::less<>>;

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

  std::uint32_t machine = 0;  ///< With one, the paths above are as its `view` sees them.
  std::uint32_t view = 0;
  std::optional<std::vector<std::string>>
      confinedTo;           ///< All that it may write, if it is confined.
  std::string nameGuard;    ///< The name guard's folder, for a run outside a machine.
  std::string shellSocket;  ///< Where it serves a remote shell, if it does.
  /// It keeps files in its working directory, which stays locked while it runs. It is ended by
  /// SIGTERM, and has a while to save them.
  bool keepsFiles = false;
  bool answersClients = false;  ///< If so, it is not scheduled as batch work.
};

/// Why a command cannot run, in a sentence for the user.
struct LaunchError : std::runtime_error {
  explicit LaunchError(const std::string& reason,
                       scheduler::LaunchFault kind = scheduler::LaunchFault::launchFailed)
      : std::runtime_error(reason), fault(kind) {}

  scheduler::LaunchFault fault;
};

/// The fault for an `errno` met while getting a run ready.
constexpr scheduler::LaunchFault setupFault(int error) {
  // Only a task puts links in the way.
  if (error == ELOOP) return scheduler::LaunchFault::launchFailed;
  return error == ENOSPC || error == EDQUOT ? scheduler::LaunchFault::diskFull
                                            : scheduler::LaunchFault::emulatorFailed;
}

/// The file to run for a command's first word. A bare name is sought on the task's `PATH`, and
/// relative paths start at `workingDirectory`. Throws `LaunchError` if there is none.
std::string findProgram(const std::string& name, const Environment& variables,
                        const std::string& workingDirectory, const FileView& files = {});

}  // namespace batchite::emulator
