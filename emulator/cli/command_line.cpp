#include "emulator/cli/command_line.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <CLI/CLI.hpp>
#include <nlohmann/json.hpp>

#include "batchite/emulator.hpp"
#include "emulator/cli/print.hpp"

namespace batchite::cli {
namespace {

/// Leaves a command once its help, or the version, has been printed.
struct HelpGiven : std::exception {};

}  // namespace

CommandLine::CommandLine(CLI::App& program, CLI::App& command, Words words)
    : program_(program), command_(&command), words_(std::move(words)) {}

void CommandLine::footer(Name text) {
  command_->footer(text);
}

void CommandLine::enter(Name name, Name summary) {
  command_ = command_->require_subcommand(1)->add_subcommand(name, summary);
}

void CommandLine::require(Name name, Name help, std::string& value) {
  command_->add_option(name, value, help)->type_name("")->required();
}

void CommandLine::add(Name name, Name form, Name help, std::string& value) {
  command_->add_option(name, value, help)->type_name(form);
}

void CommandLine::add(Name name, Name form, Name help, std::optional<std::string>& value) {
  command_->add_option(name, value, help)->type_name(form);
}

void CommandLine::add(Name name, Name form, Name help, std::optional<int>& value) {
  command_->add_option(name, value, help)->type_name(form);
}

void CommandLine::add(Name name, Name form, Name help, Words& values) {
  onList(name, form, help, [&values](const Words& given) { values = given; });
}

void CommandLine::addToggle(Name name, Name help, bool& isOn) {
  onToggle(name, help, [&isOn] { isOn = true; });
}

void CommandLine::forbidTogether(Name one, Name other) {
  command_->get_option(one)->excludes(command_->get_option(other));
}

void CommandLine::addText(Name name, Name form, Name help, nlohmann::json& object, Name key) {
  const auto store = [&object, key](const std::string& text) { object[key] = text; };
  // So a flag that a script or an image has fixed can be overridden.
  command_->add_option_function<std::string>(name, store, help)->type_name(form)->take_last();
}

void CommandLine::addNumber(Name name, Name form, Name help, nlohmann::json& object, Name key) {
  const auto store = [&object, key](const std::string& text) {
    const auto number = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
    object[key] = number.is_number() ? number : nlohmann::json(text);
  };
  command_->add_option_function<std::string>(name, store, help)->type_name(form)->take_last();
}

void CommandLine::onList(Name name, Name form, Name help,
                         const std::function<void(const Words&)>& store) {
  // A flag takes one value each time that it is given.
  command_->add_option_function(name, store, help)
      ->type_name(form)
      ->allow_extra_args(!name.starts_with('-'));
}

void CommandLine::onToggle(Name name, Name help, const std::function<void()>& store) {
  CLI::Option* flag = command_->add_flag_callback(name, store, help)->trigger_on_parse();
  if (help.empty()) flag->group("");
}

bool CommandLine::needs(Name flag) const {
  return std::ranges::any_of(words_, [&](const std::string& word) {
    return word.starts_with(flag) || word.starts_with("-h") || word.starts_with("--help");
  });
}

CommandLine::Words CommandLine::takeRest() {
  const auto dashes = std::ranges::find(words_, "--");
  if (dashes == words_.end() || words_.front() != command_->get_name()) return {};
  Words rest(dashes + 1, words_.end());
  words_.erase(dashes, words_.end());
  return rest;
}

void CommandLine::parse() {
  try {
    program_.parse(Words(words_.rbegin(), words_.rend()));  // CLI11 takes them from the back.
  } catch (const CLI::Success& request) {
    program_.exit(request);
    throw HelpGiven();
  } catch (const CLI::ParseError& error) {
    throw std::invalid_argument(error.what() +
                                std::string(command_->get_name() == "exec"
                                                ? "; use: batchite exec [OPTIONS] -- COMMAND..."
                                                : "; see --help"));
  }
}

std::string jsonText(const nlohmann::json& object) {
  return object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

int runCommand(std::span<const Command> commands, const char* footer,
               CommandLine::Words words) try {
  CLI::App program("A local Azure Batch.", "batchite");
  program.set_version_flag("--version", "batchite " + std::string(version()));
  program.require_subcommand(0, 1);
  program.get_formatter()->column_width(36);

  for (const std::string& word : words) {
    for (const Command& command : commands) {
      if (word != command.name) continue;
      CommandLine line(program, *program.add_subcommand(word, command.summary), words);
      return command.run(line);
    }
  }
  for (const Command& command : commands) program.add_subcommand(command.name, command.summary);
  // Set last, since the commands would inherit it.
  program.footer(footer);
  CommandLine(program, program, std::move(words)).parse();
  printNow(program.help());
  return exitBadArguments;
} catch (const HelpGiven&) {
  return 0;
}

}  // namespace batchite::cli
