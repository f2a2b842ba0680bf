#include "api/auth/shared_key.hpp"

#include <algorithm>
#include <array>
#include <cstdint>
#include <stdexcept>
#include <utility>

#include <boost/algorithm/string/replace.hpp>
#include <boost/container/small_vector.hpp>
#include <fmt/format.h>

#include "base/base64.hpp"
#include "base/crypto.hpp"
#include "base/text_buffer.hpp"

namespace batchite::api {
namespace {

constexpr std::chrono::minutes allowedClockSkew{15};

/// The ways in which real clients depart from the documented string to sign. They combine.
enum SigningQuirk : std::uint8_t {
  otherLength = 1U << 0U,         ///< A length that was not sent is signed, or a zero one is not.
  bothDates = 1U << 1U,           ///< `Date` is signed although `ocp-date` is sent.
  accountAsSent = 1U << 2U,       ///< The account's name keeps its capitals.
  bareApostrophe = 1U << 3U,      ///< `%27` in the path is signed as `'`.
  queryNamesAsSent = 1U << 4U,    ///< Query names keep their capitals.
  noEmptyQueryValues = 1U << 5U,  ///< Parameters without a value are left out.
  queryDecodedTwice = 1U << 6U,
};

constexpr auto signedHeaders = std::to_array<std::string_view>(
    {"Content-Encoding", "Content-Language", "Content-Length", "Content-MD5", "Content-Type",
     "Date", "If-Modified-Since", "If-Match", "If-None-Match", "If-Unmodified-Since", "Range"});

using SignedText = TextBuffer<512>;

void appendStandardHeaders(SignedText& text, const Request& request, unsigned quirks) {
  for (const std::string_view name : signedHeaders) {
    text.append('\n');
    if (const auto value = request.header(name);
        (quirks & otherLength) != 0 && name == "Content-Length") {
      if (!value) text.append(std::to_string(request.body.size()));
    } else if (value &&
               (name != "Date" || (quirks & bothDates) != 0 || !request.header("ocp-date"))) {
      text.append(*value);
    }
  }
}

void appendName(SignedText& text, std::string_view name, bool keepsCase) {
  if (keepsCase) return text.append(name);
  text.endAt(std::ranges::transform(name, text.room(name.size()), [](char letter) {
               return lower(letter);
             }).out);
}

/// Appends `\nname:value` in order of name, for each of `all` that `isSigned` takes. The values of
/// a repeated name are joined by commas.
void appendSortedPairs(SignedText& text, const NameValues& all, bool keepsCase, auto isSigned) {
  const auto isBefore = [keepsCase](std::string_view left, std::string_view right) {
    const auto asSigned = [keepsCase](char letter) {
      return static_cast<unsigned char>(keepsCase ? letter : lower(letter));
    };
    return std::ranges::lexicographical_compare(left, right, {}, asSigned, asSigned);
  };
  boost::container::small_vector<const NameValue*, 8> pairs;
  for (const NameValue& pair : all) {
    if (isSigned(pair)) pairs.push_back(&pair);
  }
  std::sort(pairs.begin(), pairs.end(), [&](const NameValue* left, const NameValue* right) {
    return isBefore(left->name, right->name) ||
           (!isBefore(right->name, left->name) && left->value < right->value);
  });
  const NameValue* previous = nullptr;
  for (const NameValue* pair : pairs) {
    if (previous != nullptr && !isBefore(previous->name, pair->name)) {
      text.append(',', pair->value);
    } else {
      text.append('\n');
      appendName(text, pair->name, keepsCase);
      text.append(':', pair->value);
    }
    previous = pair;
  }
}

/// The old Java client splits and decodes a query that it has already decoded.
NameValues decodeQueryAgain(const NameValues& query) {
  std::string decoded;
  for (const auto& [name, value] : query) {
    decoded.append(name).append(1, '=').append(value).push_back('&');
  }
  return parseQuery(decoded).value_or(query);
}

void appendSignedQuery(SignedText& text, const NameValues& query, unsigned quirks) {
  appendSortedPairs(text, query, (quirks & queryNamesAsSent) != 0, [&](const NameValue& parameter) {
    return (quirks & noEmptyQueryValues) == 0 || !parameter.value.empty();
  });
}

/// The quirks that could change this request's string.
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

/// What a shared-key signature covers, written over `text`. With no quirks it is the documented
/// string.
std::string_view stringToSign(SignedText& text, const Request& request, const Target& target,
                              std::string_view account, unsigned quirks = 0) {
  text.cutTo(0);
  text.append(request.method);
  appendStandardHeaders(text, request, quirks);
  appendSortedPairs(text, request.headers, /*keepsCase=*/false,
                    [](const NameValue& header) { return startsWithNoCase(header.name, "ocp-"); });

  text.append("\n/");
  appendName(text, account, (quirks & accountAsSent) != 0);
  if ((quirks & bareApostrophe) != 0) {
    text.append(boost::replace_all_copy(target.encodedPath, "%27", "'"));
  } else {
    text.append(target.encodedPath);
  }
  if ((quirks & queryDecodedTwice) != 0) {
    appendSignedQuery(text, decodeQueryAgain(target.query), quirks);
  } else {
    appendSignedQuery(text, target.query, quirks);
  }
  return text.text();
}

std::string decodeAccountKey(std::string_view key) {
  std::optional<std::string> secret = decodeBase64(key);
  if (!secret) {
    throw std::invalid_argument("expected base64, such as `openssl rand -base64 64` prints");
  }
  return std::move(*secret);
}

/// Any number of spaces may follow the scheme.
std::string_view credentialOf(const Request& request, std::string_view scheme) {
  const std::string_view text = request.credential(scheme).value_or("");
  return text.substr(std::min(text.find_first_not_of(' '), text.size()));
}

}  // namespace

/// What is kept from one request to the next, because making it costs more than the check itself.
struct SharedKey::Workspace {
  Hmac hmac;
  SignedText text;
  std::string lastDate;  ///< Requests of the same second carry the same text.
  std::optional<Time> lastTime;
};

SharedKey::SharedKey(std::string account, std::string key)
    : account_(std::move(account)),
      key_(std::move(key)),
      workspace_(std::make_shared<Workspace>(Workspace{Hmac(decodeAccountKey(key_))})) {}

std::optional<AuthenticationFailure> SharedKey::check(const Request& request, const Target& target,
                                                      Time wallClock) const {
  auto failure = findFault(request, target, wallClock);
  // The detail quotes the request, and a confused client may have put the key anywhere in that.
  if (failure) boost::replace_all(failure->detail, key_, "<the account key>");
  return failure;
}

std::optional<AuthenticationFailure> SharedKey::findFault(const Request& request,
                                                          const Target& target,
                                                          Time wallClock) const {
  const auto refuse = [](std::string why) {
    return AuthenticationFailure{.detail = std::move(why)};
  };
  if (!request.header("Authorization")) return refuse("The request has no Authorization header.");
  const std::string_view credential = credentialOf(request, "SharedKey ");
  const std::size_t colon = credential.find(':');
  if (colon == std::string_view::npos || colon == 0 || colon + 1 == credential.size()) {
    return AuthenticationFailure{
        .malformed = true,
        .detail = "The Authorization header is not of the form 'SharedKey <account>:<signature>'."};
  }
  const std::string_view account = credential.substr(0, colon);
  const std::string_view signature = credential.substr(colon + 1);
  if (!equalNoCase(account, account_)) {
    return refuse(fmt::format("The request is signed for the account '{}', but this is '{}'.",
                              account, account_));
  }

  auto date = request.header("ocp-date");
  if (!date) date = request.header("Date");
  if (!date) return refuse("The request has neither an ocp-date nor a Date header.");
  if (*date != workspace_->lastDate) {
    workspace_->lastDate = *date;
    workspace_->lastTime = parseHttpDate(*date);
  }
  const auto sent = workspace_->lastTime;
  if (!sent || std::chrono::abs(*sent - wallClock) > allowedClockSkew) {
    return refuse(fmt::format("The request's date '{}' is not {} '{}'.", *date,
                              sent ? "within 15 minutes of" : "written in the manner of",
                              formatHttpDate(wallClock)));
  }

  const auto isSignedWith = [&](unsigned quirks) {
    const std::string_view text = stringToSign(workspace_->text, request, target, account, quirks);
    return equalInConstantTime(encodeBase64(workspace_->hmac.sign(text)), signature);
  };
  if (isSignedWith(0)) return std::nullopt;
  const unsigned possible = possibleQuirks(request, target, account);
  for (unsigned subset = possible; subset != 0; subset = (subset - 1) & possible) {
    if (isSignedWith(subset)) return std::nullopt;
  }
  return refuse(
      fmt::format("The MAC signature found in the HTTP request '{}' is not the same as any "
                  "computed signature. Server used following string to sign: '{}'.",
                  signature, stringToSign(workspace_->text, request, target, account)));
}

bool SharedKey::isBearerOf(const Request& request) const {
  return equalInConstantTime(credentialOf(request, "Bearer "), key_);
}

void SharedKey::sign(Request& request, Time wallClock) const {
  if (!request.header("ocp-date")) {
    request.headers.push_back({.name = "ocp-date", .value = formatHttpDate(wallClock)});
  }
  // A target that cannot be read is refused whatever its signature.
  const Target target = parseTarget(request.target).value_or(Target{});
  const std::string signature = encodeBase64(
      workspace_->hmac.sign(stringToSign(workspace_->text, request, target, account_)));
  request.headers.push_back(
      {.name = "Authorization", .value = fmt::format("SharedKey {}:{}", account_, signature)});
}

std::string randomKey() {
  return encodeBase64(randomBytes(64));  // Azure's keys have this length.
}

}  // namespace batchite::api
