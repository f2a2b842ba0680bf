#include "api/target.hpp"

#include <boost/url/encode.hpp>
#include <boost/url/parse.hpp>
#include <boost/url/rfc/unreserved_chars.hpp>

namespace batchite::api {

namespace urls = boost::urls;

std::optional<Target> parseTarget(std::string_view text) {
  const auto url = urls::parse_origin_form(text);
  if (!url) return std::nullopt;

  Target target;
  target.encodedPath = text.substr(0, text.find('?'));
  const auto segments = url->encoded_segments();
  target.segments.reserve(segments.size());
  for (const urls::pct_string_view segment : segments) {
    if (!segment.empty()) target.segments.push_back(segment.decode());
  }

  urls::encoding_opts form;
  form.space_as_plus = true;
  for (const auto parameter : url->encoded_params()) {
    if (parameter.key.empty() && !parameter.has_value) continue;
    target.query.push_back(
        {.name = parameter.key.decode(form), .value = parameter.value.decode(form)});
  }
  return target;
}

std::string percentEncode(std::string_view text, const char* keep) {
  return urls::encode(text, urls::unreserved_chars + urls::grammar::lut_chars(keep));
}

}  // namespace batchite::api
