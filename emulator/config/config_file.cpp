#include "emulator/config/config_file.hpp"

#include <algorithm>
#include <exception>
#include <stdexcept>
#include <string>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "base/io/text_file.hpp"
#include "base/json/strict.hpp"

namespace batchite::emulator {
namespace {

/// Makes relative paths start at `folder`. What has the wrong type is left for the options to
/// refuse.
void anchorPaths(nlohmann::json& options, const std::filesystem::path& folder) {
  using nlohmann::json;
  const auto anchor = [&](json& path) {
    const auto* text = path.get_ptr<const std::string*>();
    if (text != nullptr && !text->empty()) path = (folder / *text).string();
  };
  const auto anchorList = [&](json& list) {
    if (list.is_array()) std::for_each(list.begin(), list.end(), anchor);
  };
  json absent;
  const auto member = [&](json& object, const char* key) -> json& {
    return object.contains(key) ? object[key] : absent;
  };

  for (const char* key : {"data", "snapshot", "tlsCertificate", "tlsKey", "tlsFolder"}) {
    anchor(member(options, key));
  }
  for (json& path : member(options, "mounts")) anchor(path);
  for (json& package : member(options, "packages")) anchor(member(package, "path"));
  json& state = member(options, "state");
  for (json& records : state) anchorList(records);
  for (json& tasks : member(state, "tasks")) anchorList(tasks);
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
