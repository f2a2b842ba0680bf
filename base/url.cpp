#include "base/url.hpp"

#include <algorithm>
#include <utility>

#include <boost/url/encode.hpp>
#include <boost/url/pct_string_view.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

#include "base/quick_text.hpp"

// Boost.URL decodes, but does not split: its views drop a leading `.` segment, and it refuses
// characters such as `[` and `"` that clients leave unescaped in a query.

namespace batchite {
namespace {

namespace urls = boost::urls;

std::optional<std::string> percentDecode(std::string_view text, bool plusIsSpace) {
  if (!anyByte(text, [](unsigned char byte) { return byte == '%' || byte == '+'; })) {
    return std::string(text);
  }
  const auto encoded = urls::make_pct_string_view(text);
  if (!encoded) return std::nullopt;
  urls::encoding_opts options;
  options.space_as_plus = plusIsSpace;
  return encoded->decode(options);
}

}  // namespace

std::optional<NameValues> parseQuery(std::string_view text) {
  NameValues query;
  while (!text.empty()) {
    std::string_view parameter = takePart(text, "&");
    if (parameter.empty()) continue;
    auto name = percentDecode(takePart(parameter, "="), /*plusIsSpace=*/true);
    auto value = percentDecode(parameter, /*plusIsSpace=*/true);
    if (!name || !value) return std::nullopt;
    query.push_back({.name = std::move(*name), .value = std::move(*value)});
  }
  return query;
}

std::optional<Target> parseTarget(std::string_view text) {
  const auto mustBeEscaped = [](unsigned char byte) { return byte <= ' ' || byte == '#'; };
  if (!text.starts_with('/') || anyByte(text, mustBeEscaped)) return std::nullopt;
  std::string_view path = takePart(text, "?");
  auto query = parseQuery(text);
  if (!query) return std::nullopt;

  Target target{.encodedPath = std::string(path), .query = std::move(*query)};
  target.segments.reserve(std::ranges::count(path, '/'));
  while (!path.empty()) {
    auto segment = percentDecode(takePart(path, "/"), /*plusIsSpace=*/false);
    if (!segment) return std::nullopt;
    if (!segment->empty()) target.segments.push_back(std::move(*segment));
  }
  return target;
}

std::string percentEncode(std::string_view text, const char* keep) {
  return urls::encode(text, urls::unreserved_chars + urls::grammar::lut_chars(keep));
}

}  // namespace batchite
