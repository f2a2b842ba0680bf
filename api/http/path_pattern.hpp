#pragma once

#include <concepts>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace batchite::api {

/// `{}` stands for one segment, or a part of one, and a final `*` for all that are left.
struct PathPattern {
  constexpr PathPattern(const std::convertible_to<std::string_view> auto& whole) : scope(whole) {}
  /// For routes that share a beginning. It must end with a whole segment.
  constexpr PathPattern(std::string_view beginning, std::string_view end)
      : scope(beginning), rest(end) {}

  std::string_view scope;
  std::string_view rest;
};

/// Matches in any case. `parameters` gets what stood for each `{}` and `*`.
bool matchPath(PathPattern path, std::span<const std::string> segments,
               std::vector<std::string>& parameters);

}  // namespace batchite::api
