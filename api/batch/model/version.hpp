#pragma once

#include <cstdint>
#include <string_view>

namespace batchite::api::batch {

// NOLINTBEGIN(readability-identifier-naming): a year and a month need something between them.
/// The api-versions, in order. `later` stands for any that is newer than those known.
enum Version : std::uint8_t {
  v2020_09,
  v2021_06,
  v2022_01,
  v2022_10,
  v2023_05,
  v2023_11,
  v2024_02,
  v2024_07,
  v2025_06,
  v2026_10,
  later,
};
// NOLINTEND(readability-identifier-naming)

/// The versions that have a field, an enum value or a route. Both ends are included.
struct Versions {
  Version first = v2020_09;
  Version last = later;

  [[nodiscard]] constexpr bool include(Version version) const {
    return first <= version && version <= last;
  }
};

constexpr Versions since(Version first) {
  return {.first = first};
}
constexpr Versions until(Version last) {
  return {.last = last};
}

/// Reads the value of `api-version`, or refuses it by name.
Version parseVersion(std::string_view text);

}  // namespace batchite::api::batch
