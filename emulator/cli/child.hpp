#pragma once

#include "emulator/cli/launch.hpp"

namespace batchite::cli {

/// Runs an emulator for the program that holds the other end of standard input, and stops when that
/// closes, however the program ends. Options come first on that input, as JSON ended by a NUL,
/// which keeps a key out of the process list. The defaults are the library's, so nothing is saved.
int serveParent(const LaunchArguments& arguments);

}  // namespace batchite::cli
