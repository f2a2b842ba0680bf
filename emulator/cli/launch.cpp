#include "emulator/cli/launch.hpp"

#include <cstdlib>
#include <stdexcept>
#include <string_view>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/printable.hpp"
#include "emulator/config/option_table.hpp"
#include "emulator/config/options.hpp"

namespace batchite::cli {
namespace {

using emulator::Option;

std::string helpOf(const Option& option) {
  std::string help(option.summary);
  if (option.kind == Option::Kind::list || option.kind == Option::Kind::map) {
    help += "; repeatable";
  } else if (option.kind != Option::Kind::toggle && !option.usual.empty()) {
    help += fmt::format(" (default {})", option.usual);
  }
  std::erase(help, '`');
  return help;
}

/// Reads `NAME=VALUE` flags. A value is never shown, since it may hold a secret.
nlohmann::json mapOf(const Option& option, const CommandLine::Words& pairs) {
  nlohmann::json map = nlohmann::json::object();
  for (std::string_view value : pairs) {
    const std::string name(takePart(value, "="));
    if (value.empty()) {
      throw std::invalid_argument(
          fmt::format("{} {}: expected {}", option.flag(), printable(name), option.form));
    }
    if (*map.emplace(name, value).first != value) {
      throw std::invalid_argument(fmt::format("{} {}: it is given twice, with different values",
                                              option.flag(), printable(name)));
    }
  }
  return map;
}

void addOptionFlag(CommandLine& line, const Option& option, nlohmann::json& given) {
  const std::string flag = option.flag();
  const std::string negation = "--no" + flag.substr(1);
  if (!line.needs(flag) && !line.needs(negation)) return;

  const std::string key(option.key);
  const std::string form(option.form);
  if (option.kind == Option::Kind::toggle) {
    line.onToggle(flag, helpOf(option), [&given, key] { given[key] = true; });
    line.onToggle(negation, {}, [&given, key] { given[key] = false; });
  } else if (option.kind == Option::Kind::list) {
    line.onList(flag, form, helpOf(option),
                [&given, &option](const CommandLine::Words& list) { given[option.key] = list; });
  } else if (option.kind == Option::Kind::map) {
    line.onList(flag, form, helpOf(option), [&given, &option](const CommandLine::Words& list) {
      given[option.key] = mapOf(option, list);
    });
  } else if (option.kind == Option::Kind::number) {
    line.addNumber(flag, form, helpOf(option), given, key);
  } else if (option.kind != Option::Kind::structure) {
    line.addText(flag, form, helpOf(option), given, key);
  }
}

}  // namespace

nlohmann::json parseLaunchFlags(CommandLine& line, bool& printsJson) {
  nlohmann::json given = nlohmann::json::object();
  std::optional<std::string> configFile;
  for (const Option& option : emulator::optionTable()) addOptionFlag(line, option, given);
  line.add("--config", "FILE", "Options in JSON; flags win", configFile);
  line.addToggle("--json", "Print the endpoint and credentials as one line of JSON", printsJson);
  line.parse();

  nlohmann::json options = optionsFrom(configFile);
  if (const char* key = std::getenv("BATCHITE_KEY"); key != nullptr && *key != '\0') {
    options["key"] = key;
  }
  options.update(given, /*merge_objects=*/true);
  return options;
}

bool intercepts(const nlohmann::json& options) {
  return options.value("intercept", nlohmann::json()) == true ||
         !options.value("routes", nlohmann::json()).empty();
}

nlohmann::json optionsFrom(const std::optional<std::string>& configFile) {
  return configFile ? emulator::readConfigFile(*configFile) : nlohmann::json::object();
}

std::string readyLine(const Emulator& emulator) {
  const nlohmann::json line{{"endpoint", emulator.endpoint()},
                            {"account", emulator.account()},
                            {"key", emulator.key()},
                            {"env", emulator.environment()}};
  return line.dump() + '\n';
}

}  // namespace batchite::cli
