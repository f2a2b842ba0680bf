#include "api/http/route.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

#include "base/text.hpp"

namespace batchite::api {
namespace {

/// Takes the slash and the segment after it off the front of `pattern`, and gives the segment.
std::string_view takePatternPart(std::string_view& pattern) {
  const auto* end = std::find(pattern.begin() + 1, pattern.end(), '/');
  const std::string_view part(pattern.begin() + 1, end);
  pattern = {end, pattern.end()};
  return part;
}

bool matchSegment(std::string_view pattern, std::string_view segment, std::size_t mostParameters,
                  std::vector<std::string>& parameters) {
  const auto hole = static_cast<std::size_t>(std::ranges::find(pattern, '{') - pattern.begin());
  if (hole == pattern.size()) return equalNoCase(pattern, segment);
  const std::string_view suffix = pattern.substr(hole + 2);
  if (segment.size() <= hole + suffix.size() ||
      !startsWithNoCase(segment, pattern.substr(0, hole)) || !segment.ends_with(suffix)) {
    return false;
  }
  parameters.reserve(mostParameters);
  parameters.emplace_back(segment.substr(hole, segment.size() - hole - suffix.size()));
  return true;
}

}  // namespace

bool matchPath(PathPattern path, std::span<const std::string> segments,
               std::vector<std::string>& parameters) {
  parameters.clear();
  std::string_view pattern = path.scope;
  for (; !pattern.empty() && !segments.empty(); segments = segments.subspan(1)) {
    if (pattern == "/*") {
      std::string& rest = parameters.emplace_back();
      for (const std::string& segment : segments) rest += '/' + segment;
      return true;
    }
    if (!matchSegment(takePatternPart(pattern), segments.front(), path.length, parameters)) {
      return false;
    }
    if (pattern.empty()) std::swap(pattern, path.rest);
  }
  return pattern.empty() && segments.empty();
}

}  // namespace batchite::api
