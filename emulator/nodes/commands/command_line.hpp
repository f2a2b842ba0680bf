#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace batchite::emulator {

/// POSIX word splitting with quotes and backslashes, as Python's `shlex.split` does it. Throws
/// `LaunchError` for bad quoting, or if no program is named.
std::vector<std::string> splitCommandLine(std::string_view commandLine);

}  // namespace batchite::emulator
