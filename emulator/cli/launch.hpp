#pragma once

#include <csignal>
#include <initializer_list>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include <nlohmann/json_fwd.hpp>

#include "batchite/emulator.hpp"

// What `serve` and `exec` share.

namespace batchite::cli {

/// The flags that were given, as typed, under the config file's names for them.
struct LaunchArguments {
  std::map<std::string, std::string> texts;
  std::map<std::string, std::string> numbers;
  std::map<std::string, std::vector<std::string>> lists;
  std::map<std::string, bool> switches;
  std::optional<std::string> configFile;
  bool json = false;
};

/// Text that is no number stays text, for the parser of that option to refuse.
nlohmann::json numberOrText(const std::string& text);

/// The config file, then `BATCHITE_KEY`, then the flags, each over the one before.
nlohmann::json mergeOptions(const LaunchArguments& arguments);

Emulator launch(const nlohmann::json& options);

/// Blocks `signals` for `sigwait`. Call it before `launch`, so that every thread inherits that.
sigset_t holdSignals(std::initializer_list<int> signals);

/// The JSON that `--json` prints, with its line break.
std::string readyLine(const Emulator& emulator);

/// Writes to standard output at once.
void printNow(std::string_view text);

/// Writes `batchite: message` to standard error, as one line whatever the message holds.
void complain(std::string_view message);

}  // namespace batchite::cli
