#include "api/auth/tokens.hpp"

#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

#include "base/base64.hpp"
#include "base/crypto.hpp"
#include "base/json/writer.hpp"

namespace batchite::api::identity {
namespace {

// A task cannot ask for a new token, so its own lasts as long as Azure lets a task live.
constexpr Duration taskTokenLifetime = std::chrono::days(180);

std::string encodeForUrl(std::string_view bytes) {
  std::string text = encodeBase64(bytes);
  std::ranges::replace(text, '+', '-');
  std::ranges::replace(text, '/', '_');
  std::erase(text, '=');
  return text;
}

std::string decodeFromUrl(std::string text) {
  std::ranges::replace(text, '-', '+');
  std::ranges::replace(text, '_', '/');
  return decodeBase64(text.append((4 - text.size() % 4) % 4, '=')).value_or("");
}

std::int64_t epochSeconds(Time time) {
  return time.time_since_epoch() / std::chrono::seconds(1);
}

}  // namespace

TokenIssuer::TokenIssuer(std::string key, Duration lifetime)
    : key_(std::move(key)), lifetime_(lifetime) {}

std::string TokenIssuer::signatureOf(std::string_view text) const {
  // Keyed with the key's text, where requests are signed with its bytes: neither forges the other.
  return encodeForUrl(hmacSha256(key_, text));
}

std::string TokenIssuer::identitySecret() const {
  return signatureOf("identity header");
}

bool TokenIssuer::isSecret(std::string_view text) const {
  return equalInConstantTime(text, identitySecret()) || equalInConstantTime(text, key_);
}

std::string TokenIssuer::dashboardToken() const {
  return signatureOf("dashboard");
}

bool TokenIssuer::isDashboardToken(std::string_view text) const {
  return equalInConstantTime(text, dashboardToken());
}

std::string TokenIssuer::issue(const Claims& claims, Time wallClock) const {
  JsonWriter payload;
  payload.beginObject().member("aud", claims.audience).member("iss", "batchite");
  payload.member("iat", epochSeconds(wallClock)).member("nbf", epochSeconds(wallClock));
  payload.member("exp",
                 epochSeconds(wallClock + (claims.job.empty() ? lifetime_ : taskTokenLifetime)));
  payload.member("tid", claims.tenant).member("appid", claims.clientId);
  payload.member("oid", principalId).member("sub", principalId).member("idtyp", "app");
  if (!claims.job.empty()) payload.member("account", claims.account).member("job", claims.job);
  const std::string content = encodeForUrl(R"({"alg":"HS256","typ":"JWT"})") + '.' +
                              encodeForUrl(payload.endObject().take());
  return content + '.' + signatureOf(content);
}

std::variant<Claims, TokenFault> TokenIssuer::check(std::string_view token, Time wallClock) const {
  const auto first = token.find('.');
  const auto last = token.rfind('.');
  if (first == last ||
      !equalInConstantTime(token.substr(last + 1), signatureOf(token.substr(0, last)))) {
    return TokenFault::invalid;
  }
  // It is ours, so its shape is known.
  const auto payload =
      nlohmann::json::parse(decodeFromUrl(std::string(token.substr(first + 1, last - first - 1))));
  if (epochSeconds(wallClock) >= payload.at("exp").get<std::int64_t>()) return TokenFault::expired;
  return Claims{payload.at("aud"), payload.at("tid"), payload.at("appid"),
                payload.value("account", ""), payload.value("job", "")};
}

}  // namespace batchite::api::identity
