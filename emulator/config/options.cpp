#include "emulator/config/options.hpp"

#include <algorithm>
#include <filesystem>
#include <memory>
#include <stdexcept>
#include <thread>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/io/text_file.hpp"
#include "emulator/config/option_table.hpp"
#include "emulator/config/route_options.hpp"

namespace batchite::emulator {
namespace {

/// Enough for a test's tasks to wait on each other, and for every core to have work.
int usualProcessLimit() {
  return std::max(128, 2 * static_cast<int>(std::thread::hardware_concurrency()));
}

/// Makes the paths at `place` within `value` start at `folder`. What has the wrong type is left for
/// the option to refuse.
void anchorAt(nlohmann::json& value, std::string_view place, const std::filesystem::path& folder) {
  if (place.empty()) {
    auto* path = value.get_ptr<std::string*>();
    if (path != nullptr && !path->empty() && !path->starts_with(imagePrefix))
      *path = folder / *path;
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
    if (option.key == "routes") anchorRoutes(*given, folder);
    for (std::string_view places = option.innerPaths; !places.empty();) {
      anchorAt(*given, takePart(places, " "), folder);
    }
  }
}

/// The options in `json`, laid over those of the file that its key `config` names, if it has one.
nlohmann::json gatherOptions(std::string_view json) {
  nlohmann::json given = parseStrictJson(json);
  if (!given.contains("config")) return given;
  nlohmann::json options = readConfigFile(JsonField(given["config"], "config").text());
  given.erase("config");
  options.update(given);
  return options;
}

}  // namespace

nlohmann::json readConfigFile(const std::string& path) {
  try {
    nlohmann::json options = readJsonFile(path);
    if (!options.is_object()) JsonField(options).expected("an object");
    if (options.contains("config")) {
      throw std::invalid_argument("config: one config file cannot name another");
    }
    anchorPaths(options, std::filesystem::path(path).parent_path());
    return options;
  } catch (const std::exception& error) {
    throw std::invalid_argument(fmt::format("{}: {}", path, error.what()));
  }
}

Options parseOptions(std::string_view json) {
  Options options;
  options.given = std::make_shared<const nlohmann::json>(gatherOptions(json));
  const nlohmann::json& document = *options.given;
  options.scheduler.maxProcesses = usualProcessLimit();
  std::vector<JsonField::Key> keys;
  for (const Option& option : optionTable()) {
    keys.push_back({option.key, [&](const JsonField& it) { option.read({it, option}, options); }});
  }
  JsonField(document).readObject(keys);
  options.givesTasks = document.contains("tasks");
  options.givesRules = document.contains("rules");
  if (!options.snapshot.empty() && !options.state.entries.empty()) {
    throw std::invalid_argument("snapshot and state: each says what to start from, so give one");
  }
  if (options.intercept && document.value("intercept", nlohmann::json()) == false) {
    throw std::invalid_argument("routes: they need intercept, which is turned off");
  }
  if (options.tlsCertificate.empty() != options.tlsKey.empty()) {
    throw std::invalid_argument("tlsCertificate and tlsKey: give both, or neither");
  }
  return options;
}

}  // namespace batchite::emulator
