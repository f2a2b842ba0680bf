#include "emulator/config/config_file.hpp"

#include <exception>
#include <stdexcept>
#include <string>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/io/text_file.hpp"
#include "base/json/strict.hpp"
#include "emulator/config/option_table.hpp"

namespace batchite::emulator {
namespace {

/// Makes the paths at `place` within `value` start at `folder`. What has the wrong type is left for
/// the option to refuse.
void anchorAt(nlohmann::json& value, std::string_view place, const std::filesystem::path& folder) {
  if (place.empty()) {
    auto* path = value.get_ptr<std::string*>();
    if (path != nullptr && !path->empty()) *path = folder / *path;
  } else if (value.is_structured()) {
    const std::string_view step = takePart(place, "/");
    for (const auto& item : value.items()) {
      if (step == "*" || step == item.key()) anchorAt(item.value(), place, folder);
    }
  }
}

void anchorPaths(nlohmann::json& options, const std::filesystem::path& folder) {
  for (const Option& option : optionTable()) {
    const auto given = options.find(option.key);
    if (given == options.end()) continue;
    if (option.kind == Option::Kind::path) anchorAt(*given, "", folder);
    for (std::string_view places = option.innerPaths; !places.empty();) {
      anchorAt(*given, takePart(places, " "), folder);
    }
  }
}

}  // namespace

nlohmann::json readConfigFile(const std::filesystem::path& path) {
  try {
    nlohmann::json options = readJsonFile(path);
    if (!options.is_object()) JsonField(options).expected("an object");
    if (options.contains("config")) {
      throw std::invalid_argument("config: one config file cannot name another");
    }
    anchorPaths(options, path.parent_path());
    return options;
  } catch (const std::exception& error) {
    throw std::invalid_argument(fmt::format("{}: {}", path.string(), error.what()));
  }
}

nlohmann::json gatherOptions(std::string_view json) {
  nlohmann::json given = parseStrictJson(json);
  if (!given.contains("config")) return given;
  nlohmann::json options = readConfigFile(JsonField(given["config"], "config").text());
  given.erase("config");
  options.update(given);
  return options;
}

}  // namespace batchite::emulator
