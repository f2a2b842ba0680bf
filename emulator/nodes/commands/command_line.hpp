#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "emulator/nodes/commands/run_site.hpp"

namespace batchite::emulator {

/// POSIX word splitting with quotes and backslashes, as Python's `shlex.split` does it. Throws
/// `LaunchError` for bad quoting, or if no program is named.
std::vector<std::string> splitCommandLine(std::string_view commandLine);

/// Splits or translates a run's command line into the words to execute. `root` is the node's root
/// as the run sees it. `files` are where its program is sought, if they can be seen from here.
/// Throws `LaunchError`.
CommandWords commandWords(const RunSite& site, const std::string& root,
                          const Environment& variables, const FileView* files);

}  // namespace batchite::emulator
