#include "emulator/config_file.hpp"

#include <exception>
#include <stdexcept>
#include <string>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/control/strict_json.hpp"
#include "emulator/seeded_state.hpp"
#include "emulator/storage/storage_options.hpp"
#include "emulator/text_file.hpp"

namespace batchite::emulator {

nlohmann::json readConfigFile(const std::filesystem::path& path) {
  try {
    nlohmann::json options = readJsonFile(path);
    if (!options.is_object()) api::JsonField(options).expected("an object");
    if (options.contains("config")) {
      throw std::invalid_argument("config: one config file cannot name another");
    }
    if (options.contains("state")) anchorSeedFiles(options["state"], path.parent_path());
    anchorStoragePaths(options, path.parent_path());
    for (const char* key : {"data", "snapshot", "tlsCertificate", "tlsKey", "tlsFolder"}) {
      const auto given = options.find(key);
      if (given == options.end() || !given->is_string()) continue;
      const auto text = given->get<std::string>();
      if (!text.empty()) *given = (path.parent_path() / text).string();
    }
    return options;
  } catch (const std::exception& error) {
    throw std::invalid_argument(fmt::format("{}: {}", path.string(), error.what()));
  }
}

nlohmann::json gatherOptions(std::string_view json) {
  nlohmann::json given = api::parseStrictJson(json);
  if (!given.contains("config")) return given;
  nlohmann::json options = readConfigFile(api::JsonField(given["config"], "config").text());
  given.erase("config");
  options.update(given);
  return options;
}

}  // namespace batchite::emulator
