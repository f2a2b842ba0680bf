#include "api/http/route.hpp"

#include <utility>

#include "base/text.hpp"

namespace batchite::api {
namespace {

bool matchSegment(std::string_view pattern, std::string_view segment,
                  std::vector<std::string>& parameters) {
  const auto hole = pattern.find("{}");
  if (hole == std::string_view::npos) return equalNoCase(pattern, segment);
  const std::string_view suffix = pattern.substr(hole + 2);
  if (segment.size() <= hole + suffix.size() ||
      !startsWithNoCase(segment, pattern.substr(0, hole)) || !segment.ends_with(suffix)) {
    return false;
  }
  parameters.emplace_back(segment.substr(hole, segment.size() - hole - suffix.size()));
  return true;
}

}  // namespace

bool matchPath(PathPattern path, std::span<const std::string> segments,
               std::vector<std::string>& parameters) {
  parameters.clear();
  std::string_view pattern = path.scope;
  // Most patterns can be passed over by their first letter.
  if (pattern.size() > 1 && pattern[1] != '{' && pattern[1] != '*' && !segments.empty() &&
      !startsWithNoCase(segments.front(), pattern.substr(1, 1))) {
    return false;
  }
  for (; !pattern.empty() && !segments.empty(); segments = segments.subspan(1)) {
    if (pattern == "/*") {
      std::string& rest = parameters.emplace_back();
      for (const std::string& segment : segments) rest += '/' + segment;
      return true;
    }
    const std::string_view part = pattern.substr(1, pattern.find('/', 1) - 1);
    if (!matchSegment(part, segments.front(), parameters)) return false;
    pattern.remove_prefix(part.size() + 1);
    if (pattern.empty()) std::swap(pattern, path.rest);
  }
  return pattern.empty() && segments.empty();
}

}  // namespace batchite::api
