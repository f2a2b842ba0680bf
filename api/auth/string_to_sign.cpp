#include "api/auth/string_to_sign.hpp"

#include <algorithm>
#include <array>
#include <tuple>
#include <utility>

#include <boost/algorithm/string/replace.hpp>

namespace batchite::api {
namespace {

constexpr auto signedHeaders = std::to_array<std::string_view>(
    {"Content-Encoding", "Content-Language", "Content-Length", "Content-MD5", "Content-Type",
     "Date", "If-Modified-Since", "If-Match", "If-None-Match", "If-Unmodified-Since", "Range"});

void appendStandardHeaders(std::string& text, const Request& request, unsigned quirks) {
  for (const std::string_view name : signedHeaders) {
    if (const auto value = request.header(name);
        name == "Content-Length" && (quirks & otherLength) != 0) {
      if (!value) text += std::to_string(request.body.size());
    } else if (value &&
               (name != "Date" || (quirks & bothDates) != 0 || !request.header("ocp-date"))) {
      text += *value;
    }
    text += '\n';
  }
}

/// Appends `\nname:value` in order of name. The values of a repeated name are joined by commas.
void appendSortedPairs(std::string& text, NameValues pairs) {
  std::ranges::sort(pairs, {}, [](const NameValue& it) { return std::tie(it.name, it.value); });
  const std::string* previous = nullptr;
  for (const auto& [name, value] : pairs) {
    if (previous != nullptr && *previous == name) {
      text += ',';
    } else {
      text.append(1, '\n').append(name).push_back(':');
    }
    text += value;
    previous = &name;
  }
}

NameValues ocpHeadersOf(const Request& request) {
  NameValues headers;
  for (const auto& [name, value] : request.headers) {
    if (startsWithNoCase(name, "ocp-")) headers.push_back({.name = lower(name), .value = value});
  }
  return headers;
}

/// The old Java client splits and decodes a query that it has already decoded.
NameValues decodeQueryAgain(const NameValues& query) {
  std::string decoded;
  for (const auto& [name, value] : query) {
    decoded.append(name).append(1, '=').append(value).push_back('&');
  }
  return parseQuery(decoded).value_or(query);
}

NameValues signedQueryOf(const Target& target, unsigned quirks) {
  NameValues query =
      (quirks & queryDecodedTwice) != 0 ? decodeQueryAgain(target.query) : target.query;
  if ((quirks & noEmptyQueryValues) != 0) {
    std::erase_if(query, [](const NameValue& parameter) { return parameter.value.empty(); });
  }
  if ((quirks & queryNamesAsSent) == 0) {
    for (NameValue& parameter : query) parameter.name = lower(parameter.name);
  }
  return query;
}

}  // namespace

unsigned possibleQuirks(const Request& request, const Target& target, std::string_view account) {
  unsigned quirks = 0;
  if (request.header("Content-Length").value_or("0") == "0") quirks |= otherLength;
  if (request.header("Date") && request.header("ocp-date")) quirks |= bothDates;
  if (account != lower(account)) quirks |= accountAsSent;
  if (target.encodedPath.find("%27") != std::string::npos) quirks |= bareApostrophe;
  for (const auto& [name, value] : target.query) {
    if (name != lower(name)) quirks |= queryNamesAsSent;
    if (value.empty()) quirks |= noEmptyQueryValues;
    if (value.find_first_of("+&%") != std::string::npos) quirks |= queryDecodedTwice;
  }
  return quirks;
}

std::string stringToSign(const Request& request, const Target& target, std::string_view account,
                         unsigned quirks) {
  constexpr std::size_t usualHeaderBytes = 192;
  std::string text;
  text.reserve(usualHeaderBytes + request.target.size());
  text.append(request.method).push_back('\n');
  appendStandardHeaders(text, request, quirks);
  text.pop_back();  // From here on, each line brings the break that comes before it.
  appendSortedPairs(text, ocpHeadersOf(request));

  text += "\n/";
  text += (quirks & accountAsSent) != 0 ? std::string(account) : lower(account);
  if ((quirks & bareApostrophe) != 0) {
    text += boost::replace_all_copy(target.encodedPath, "%27", "'");
  } else {
    text += target.encodedPath;
  }
  appendSortedPairs(text, signedQueryOf(target, quirks));
  return text;
}

}  // namespace batchite::api
