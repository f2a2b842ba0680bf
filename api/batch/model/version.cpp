#include "api/batch/model/version.hpp"

#include <array>
#include <string>

#include "base/time.hpp"
#include "scheduler/errors.hpp"

namespace batchite::api::batch {
namespace {

constexpr std::array<std::string_view, later> versionNames{
    "2020-09-01.12.0", "2021-06-01.14.0", "2022-01-01.15.0", "2022-10-01.16.0", "2023-05-01.17.0",
    "2023-11-01.18.0", "2024-02-01.19.0", "2024-07-01.20.0", "2025-06-01",      "2026-10-01"};

std::string_view dateOf(std::string_view version) {
  return version.substr(0, 10);
}

}  // namespace

Version parseVersion(std::string_view text) {
  for (std::size_t index = 0; index < versionNames.size(); ++index) {
    const std::string_view name = versionNames.at(index);
    if (text == name || text == dateOf(name)) return static_cast<Version>(index);
  }
  if (dateOf(text) > versionNames.back() && parseTime(dateOf(text))) return later;

  std::string reason = "batchite does not serve api-version '" + std::string(text) + "'; it serves";
  for (const std::string_view name : versionNames) reason.append(" ").append(name).append(",");
  throw BatchError(errors::unsupportedRequestVersion, reason + " and any later one");
}

}  // namespace batchite::api::batch
