#include "base/url.hpp"

#include <cstddef>

#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "base/quick_text.hpp"

// Boost.URL decodes, but does not split: its views drop a leading `.` segment, and it refuses
// characters such as `[` and `"` that clients leave unescaped in a query.

namespace batchite {
namespace {

namespace urls = boost::urls;

bool hasEscapes(std::string_view text) {
  return anyByte(text, [](unsigned char byte) { return byte == '%' || byte == '+'; });
}

/// Returns false if an escape is broken.
bool percentDecode(std::string& text, bool plusIsSpace) {
  if (!hasEscapes(text)) return true;
  const auto encoded = urls::make_pct_string_view(text);
  if (!encoded) return false;
  urls::encoding_opts options;
  options.space_as_plus = plusIsSpace;
  text = encoded->decode(options);
  return true;
}

bool readQuery(std::string_view text, NameValues& query) {
  const bool isEscaped = hasEscapes(text);
  while (!text.empty()) {
    std::string_view parameter = takePart(text, "&");
    if (parameter.empty()) continue;
    const std::string_view name = takePart(parameter, "=");
    query.push_back({.name = std::string(name), .value = std::string(parameter)});
    if (isEscaped && !(percentDecode(query.back().name, /*plusIsSpace=*/true) &&
                       percentDecode(query.back().value, /*plusIsSpace=*/true))) {
      return false;
    }
  }
  return true;
}

bool readPath(std::string_view path, std::vector<std::string>& segments) {
  constexpr std::size_t usualSegments = 6;
  segments.reserve(usualSegments);
  const bool isEscaped = hasEscapes(path);
  while (!path.empty()) {
    const std::string_view segment = takePart(path, "/");
    if (segment.empty()) continue;
    segments.emplace_back(segment);
    if (isEscaped && !percentDecode(segments.back(), /*plusIsSpace=*/false)) return false;
  }
  return true;
}

}  // namespace

std::optional<NameValues> parseQuery(std::string_view text) {
  NameValues query;
  if (!readQuery(text, query)) return std::nullopt;
  return query;
}

std::optional<Target> parseTarget(std::string_view text) {
  const auto mustBeEscaped = [](unsigned char byte) { return byte <= ' ' || byte == '#'; };
  if (!text.starts_with('/') || anyByte(text, mustBeEscaped)) return std::nullopt;
  const std::string_view path = takePart(text, "?");
  Target target{.encodedPath = std::string(path)};
  if (!readQuery(text, target.query) || !readPath(path.substr(1), target.segments)) {
    return std::nullopt;
  }
  return target;
}

std::string percentEncode(std::string_view text, const char* keep) {
  return urls::encode(text, urls::unreserved_chars + urls::grammar::lut_chars(keep));
}

}  // namespace batchite
