#include "emulator/config/lease_options.hpp"

#include <algorithm>
#include <string>

#include <nlohmann/json.hpp>

#include "emulator/config/option_table.hpp"

namespace batchite::emulator {

api::NoticePolicy readLeaseOptions(std::string_view json, const Options& running) {
  const nlohmann::json given = parseStrictJson(json);
  const nlohmann::json& started = *running.given;
  nlohmann::json toRead = nlohmann::json::object();
  for (const auto& [key, value] : JsonField(given).members()) {
    if (key == "config") {
      value.refuse(
          "a remote emulator cannot take a test's config file; start it with --config, and name "
          "none here");
    }
    const auto table = optionTable();
    const bool isUnknown = std::ranges::find(table, key, &Option::key) == table.end();
    if (key == "strict" || key == "allowNotice" || isUnknown) {
      toRead[key] = value.json();  // `parseOptions` names the nearest key to an unknown one.
    } else if (!started.contains(key) || started.at(key) != value.json()) {
      value.refuse(
          "a test cannot change this option of a remote emulator; start the emulator with the "
          "same value, even if that is the default");
    }
  }
  const api::NoticePolicy asked = parseOptions(toRead.dump()).notices;
  return {(toRead.contains("strict") ? asked : running.notices).isStrict,
          (toRead.contains("allowNotice") ? asked : running.notices).allowedCodes};
}

}  // namespace batchite::emulator
