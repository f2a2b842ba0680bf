#pragma once

#include <iomanip>
#include <sstream>
#include <string>
#include <string_view>

// The hidden commands of the program that a Slurm job's tasks run. The Slurm commands write these
// command lines, and the emulator knows a cluster's work by them.

namespace batchite::api {

inline constexpr std::string_view runTaskCommand = "slurm-task";
inline constexpr std::string_view holdCommand = "slurm-hold";
inline constexpr std::string_view releaseCommand = "slurm-release";
/// A job needs this only because Batch allows no release task without a preparation task.
inline constexpr std::string_view preparationCommandLine = "/bin/true";

inline std::string clusterCommandLine(const std::string& program, std::string_view command) {
  std::ostringstream line;
  line << std::quoted(program) << ' ' << command;
  return line.str();
}

/// Which of the commands a line runs. Empty unless it has exactly the form above.
inline std::string_view clusterCommandOf(const std::string& commandLine) {
  for (const std::string_view command : {runTaskCommand, holdCommand, releaseCommand}) {
    if (!commandLine.ends_with(command)) continue;
    std::string program;
    std::istringstream(commandLine) >> std::quoted(program);
    if (commandLine == clusterCommandLine(program, command)) return command;
  }
  return {};
}

}  // namespace batchite::api
