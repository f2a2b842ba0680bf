#pragma once

#include <optional>
#include <string>
#include <vector>

#include "emulator/cli/launch.hpp"

// Each command returns the program's exit code. It throws `std::invalid_argument` for a mistake in
// the arguments and `std::runtime_error` for any other failure, with one line for the user.

namespace batchite::cli {

inline constexpr int defaultPort = 10100;

/// Runs an emulator until it is told to stop.
int serve(const LaunchArguments& arguments);

struct ExecArguments {
  LaunchArguments launch;
  std::vector<std::string> command;
};

/// Runs an emulator for as long as a command takes.
int exec(const ExecArguments& arguments);

struct EnvArguments {
  std::optional<int> port;
};

/// Prints shell exports for the emulator that `serve` runs on a port.
int printEnv(const EnvArguments& arguments);

}  // namespace batchite::cli
