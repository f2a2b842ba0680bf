#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

// The commands that make control calls to a running emulator.

namespace batchite::cli {

struct FaultArguments {
  std::optional<int> port;
  std::string action;  ///< A kind of fault, `list` or `remove`.
  std::string id;      ///< For `remove`: a fault's id, or `all`.
  // The flags that were given, as typed, under their names in a fault's JSON.
  std::map<std::string, std::string> texts;
  std::map<std::string, std::string> numbers;
  bool afterWrite = false;
};

int manageFaults(const FaultArguments& arguments);

struct LogArguments {
  std::optional<int> port;
  std::vector<std::string> matches;  ///< Each is `COLUMN=GLOB`.
  bool follow = false;
  bool json = false;
};

/// `log` is `events` or `requests`.
int printLog(const std::string& log, const LogArguments& arguments);

struct WaitArguments {
  std::optional<int> port;
  std::map<std::string, std::string> texts;
};

int waitForRest(const WaitArguments& arguments);

struct AdvanceArguments {
  std::optional<int> port;
  std::string by;
};

// These print the new time.
int advanceClock(const AdvanceArguments& arguments);
int resetEmulator(std::optional<int> port);

}  // namespace batchite::cli
