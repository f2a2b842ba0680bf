#pragma once

#include <map>
#include <string>
#include <vector>

#include "emulator/cli/commands.hpp"

// The commands that make control calls to the emulator that `serve` runs on a port.

namespace batchite::cli {

struct FaultArguments {
  int port = defaultPort;
  std::string action;  ///< A kind of fault, `list` or `remove`.
  std::string id;      ///< For `remove`: a fault's id, or `all`.
  // The flags that were given, as typed, under their names in a fault's JSON.
  std::map<std::string, std::string> texts;
  std::map<std::string, std::string> numbers;
  bool afterWrite = false;
};

int manageFaults(const FaultArguments& arguments);

struct LogArguments {
  int port = defaultPort;
  std::vector<std::string> matches;  ///< Each is `COLUMN=GLOB`.
  bool follow = false;
  bool json = false;
};

/// `log` is `events` or `requests`.
int printLog(const std::string& log, const LogArguments& arguments);

struct WaitArguments {
  int port = defaultPort;
  std::map<std::string, std::string> texts;
};

int waitForRest(const WaitArguments& arguments);

}  // namespace batchite::cli
