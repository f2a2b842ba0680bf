#pragma once

#include <functional>
#include <map>
#include <memory>
#include <optional>
#include <string>
#include <utility>
#include <vector>

// Each command's flags and help, and the function that it leads to.

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's own.
class App;
}  // namespace CLI

namespace batchite::cli {

class CommandTable {
 public:
  /// `addFlags` binds the command's flags to the arguments that `run` is later given.
  template <class Arguments, class Run>
  void add(CLI::App* command, void (*addFlags)(CLI::App&, Arguments&), Run run) {
    const auto arguments = std::make_shared<Arguments>();
    addFlags(*command, *arguments);
    rows_.push_back({command, [arguments, run = std::move(run)] { return run(*arguments); }});
  }

  /// Runs the command that was parsed, if any was, and gives its exit code.
  [[nodiscard]] std::optional<int> runParsed() const;

 private:
  struct Row {
    const CLI::App* command;
    std::function<int()> run;
  };

  std::vector<Row> rows_;
};

void addPortFlag(CLI::App& command, std::optional<int>& port,
                 const char* usual = "the emulator in BATCHITE_ENDPOINT, or 10100");

/// Keeps the flag's value in `values`, under the name that it has in JSON.
void addKeyedFlag(CLI::App& command, std::map<std::string, std::string>& values, const char* flag,
                  const char* key, const char* form, const std::string& help);

// launching.cpp
/// Takes the command that `exec` is to run off the end of `words`.
void addLaunchCommands(CLI::App& app, CommandTable& table, std::vector<std::string>& words);

// controlling.cpp
void addControlCommands(CLI::App& app, CommandTable& table);
void addAccountCommands(CLI::App& app, CommandTable& table);

// tools.cpp
void addComparisonCommands(CLI::App& app, CommandTable& table);
void addFormulaCommands(CLI::App& app, CommandTable& table);

}  // namespace batchite::cli
