#include "api/auth/shared_key.hpp"

#include <algorithm>
#include <stdexcept>
#include <utility>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/format.h>

#include "api/auth/string_to_sign.hpp"
#include "base/base64.hpp"
#include "base/crypto.hpp"

namespace batchite::api {
namespace {

constexpr std::chrono::minutes allowedClockSkew{15};

std::string decodeAccountKey(std::string_view key) {
  std::optional<std::string> secret = decodeBase64(key);
  if (!secret) {
    throw std::invalid_argument("expected base64, such as `openssl rand -base64 64` prints");
  }
  return std::move(*secret);
}

/// What follows `scheme`, which ends in a space, in the `Authorization` header.
std::optional<std::string_view> credentialOf(const Request& request, std::string_view scheme) {
  const auto header = request.header("Authorization");
  if (!header || !startsWithNoCase(*header, scheme)) return std::nullopt;
  return header->substr(std::min(header->find_first_not_of(' ', scheme.size()), header->size()));
}

}  // namespace

/// What is kept from one request to the next, because making it costs more than the check itself.
class SharedKey::Workspace {
 public:
  explicit Workspace(std::string_view secret) : hmac_(secret) {}

  std::string signatureOf(std::string_view text) { return encodeBase64(hmac_.sign(text)); }

  /// Requests of the same second carry the same text.
  std::optional<Time> timeOf(std::string_view date) {
    if (date != lastDate_) {
      lastDate_ = date;
      lastTime_ = parseHttpDate(date);
    }
    return lastTime_;
  }

 private:
  Hmac hmac_;
  std::string lastDate_;
  std::optional<Time> lastTime_;
};

SharedKey::SharedKey(std::string account, std::string key)
    : account_(std::move(account)),
      key_(std::move(key)),
      workspace_(std::make_shared<Workspace>(decodeAccountKey(key_))) {}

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
  const std::string_view credential = credentialOf(request, "SharedKey ").value_or("");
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
  const auto sent = workspace_->timeOf(*date);
  if (!sent || std::chrono::abs(*sent - wallClock) > allowedClockSkew) {
    return refuse(fmt::format("The request's date '{}' is not {} '{}'.", *date,
                              sent ? "within 15 minutes of" : "written in the manner of",
                              formatHttpDate(wallClock)));
  }

  const auto isSignedWith = [&](unsigned quirks) {
    const std::string text = stringToSign(request, target, account, quirks);
    return equalInConstantTime(workspace_->signatureOf(text), signature);
  };
  if (isSignedWith(0)) return std::nullopt;
  const unsigned possible = possibleQuirks(request, target, account);
  for (unsigned subset = possible; subset != 0; subset = (subset - 1) & possible) {
    if (isSignedWith(subset)) return std::nullopt;
  }
  return refuse(
      fmt::format("The MAC signature found in the HTTP request '{}' is not the same as any "
                  "computed signature. Server used following string to sign: '{}'.",
                  signature, stringToSign(request, target, account)));
}

bool SharedKey::isBearerOf(const Request& request) const {
  return equalInConstantTime(credentialOf(request, "Bearer ").value_or(""), key_);
}

void SharedKey::sign(Request& request, Time wallClock) const {
  if (!request.header("ocp-date")) {
    request.headers.push_back({.name = "ocp-date", .value = formatHttpDate(wallClock)});
  }
  // A target that cannot be read is refused whatever its signature.
  const Target target = parseTarget(request.target).value_or(Target{});
  const std::string signature = workspace_->signatureOf(stringToSign(request, target, account_));
  request.headers.push_back(
      {.name = "Authorization", .value = fmt::format("SharedKey {}:{}", account_, signature)});
}

std::string randomKey() {
  return encodeBase64(randomBytes(64));  // As long as Azure's.
}

}  // namespace batchite::api
