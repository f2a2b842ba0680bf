#pragma once

#include <functional>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include <nlohmann/json_fwd.hpp>

// The only way to CLI11, which is slow to compile.

namespace CLI {  // NOLINT(readability-identifier-naming): CLI11's own.
class App;
}  // namespace CLI

namespace batchite::cli {

/// The words that follow a command's name. The command says what it takes, and then calls `parse`.
/// A `name` with no dash is a positional argument, and `form` is what the help calls a value.
class CommandLine {
 public:
  using Name = const std::string&;
  using Words = std::vector<std::string>;

  CommandLine(CLI::App& program, CLI::App& command, Words words);

  /// Ends the command's help with this.
  void footer(Name text);
  /// Asks for one more word, as `check` in `formula check`. What is added next belongs to that.
  void enter(Name name, Name summary);

  void require(Name name, Name help, std::string& value);
  void add(Name name, Name form, Name help, std::string& value);
  void add(Name name, Name form, Name help, std::optional<std::string>& value);
  void add(Name name, Name form, Name help, std::optional<int>& value);
  void add(Name name, Name form, Name help, Words& values);
  void addToggle(Name name, Name help, bool& isOn);
  void forbidTogether(Name one, Name other);

  // These store the flag's value as the member `key` of `object`, whose reader checks it. So a
  // value that is not a number is passed on as text.
  void addText(Name name, Name form, Name help, nlohmann::json& object, Name key);
  void addNumber(Name name, Name form, Name help, nlohmann::json& object, Name key);

  // These call `store` only if the flag is given.
  void onList(Name name, Name form, Name help, const std::function<void(const Words&)>& store);
  /// With no help, it is not listed.
  void onToggle(Name name, Name help, const std::function<void()>& store);

  /// Whether the words may give this flag, or ask for the help that lists it. Adding a flag is slow
  /// enough for a command with dozens to ask first.
  [[nodiscard]] bool needs(Name flag) const;

  /// Takes `-- WORD...` off the end, untouched: `parse` would rewrite words such as `[a,b]`.
  Words takeRest();
  /// Fills in what was added. It does not return after `--help` or a mistake.
  void parse();

 private:
  CLI::App& program_;
  CLI::App* command_;
  Words words_;
};

/// Bytes that are not UTF-8, which a flag may hold, become U+FFFD.
std::string jsonText(const nlohmann::json& object);

struct Command {
  const char* name;
  const char* summary;
  /// Returns the program's exit code. It throws `std::invalid_argument` for a mistake in the
  /// arguments and `std::runtime_error` for any other failure, with one line for the user.
  int (*run)(CommandLine& line);
};

inline constexpr int exitBadArguments = 2;

/// Runs the command that `words` name, and returns its exit code. `footer` ends the program's help.
int runCommand(std::span<const Command> commands, const char* footer, CommandLine::Words words);

}  // namespace batchite::cli
