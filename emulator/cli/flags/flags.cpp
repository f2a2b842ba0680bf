#include "emulator/cli/flags/flags.hpp"

#include <CLI/CLI.hpp>

namespace batchite::cli {

std::optional<int> CommandTable::runParsed() const {
  for (const Row& row : rows_) {
    if (row.command->parsed()) return row.run();
  }
  return std::nullopt;
}

void addPortFlag(CLI::App& command, std::optional<int>& port, const char* usual) {
  command.add_option("--port", port, std::string("The port it serves on (default ") + usual + ")")
      ->type_name("N");
}

void addKeyedFlag(CLI::App& command, std::map<std::string, std::string>& values, const char* flag,
                  const char* key, const char* form, const std::string& help) {
  const auto store = [&values, key](const std::string& value) { values[key] = value; };
  command.add_option_function<std::string>(flag, store, help)->type_name(form);
}

}  // namespace batchite::cli
