#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "emulator/nodes/commands/environment.hpp"

namespace batchite::emulator {

/// POSIX word splitting with quotes and backslashes, as Python's `shlex.split` does it. Throws
/// `LaunchError` for bad quoting, or if no program is named.
std::vector<std::string> splitCommandLine(std::string_view commandLine);

/// The file to run for a command's first word. A bare name is sought on the task's `PATH`, and
/// relative paths start at `workingDirectory`. Throws `LaunchError` if there is none.
std::string findProgram(const std::string& name, const Environment& variables,
                        const std::string& workingDirectory);

}  // namespace batchite::emulator
