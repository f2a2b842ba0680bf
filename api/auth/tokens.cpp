#include "api/auth/tokens.hpp"

#include <algorithm>
#include <utility>

#include <nlohmann/json.hpp>

#include "api/http/secrets.hpp"
#include "base/base64.hpp"
#include "base/crypto.hpp"
#include "base/json/writer.hpp"

namespace batchite::api::identity {
namespace {

// A task cannot renew its token, so the token lasts as long as Azure lets a task live.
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

std::string signatureWith(std::string_view key, std::string_view text) {
  // Tokens are signed with the key's base64 text, and requests with its decoded bytes. So a
  // signature of one kind is never valid as the other.
  return encodeForUrl(hmacSha256(key, text));
}

}  // namespace

TokenIssuer::TokenIssuer(std::string key, Duration lifetime)
    : key_(std::move(key)),
      tasksKey_(randomBytes(32)),
      identitySecret_(signatureWith(key_, "identity header")),
      dashboardToken_(signatureWith(key_, "dashboard")),
      lifetime_(lifetime) {}

bool TokenIssuer::isSecret(std::string_view text) const {
  return equalInConstantTime(text, identitySecret()) || equalInConstantTime(text, key_);
}

std::string TokenIssuer::taskSecret(std::string account, std::string pool, Time wallClock) const {
  return issue({.account = std::move(account), .pool = std::move(pool)}, wallClock);
}

bool TokenIssuer::isDashboardToken(std::string_view text) const {
  return equalInConstantTime(text, dashboardToken());
}

std::string TokenIssuer::issue(const Claims& claims, Time wallClock) const {
  const bool isRenewable = claims.job.empty() && claims.pool.empty();
  JsonWriter payload;
  payload.beginObject().member("aud", claims.audience).member("iss", "batchite");
  payload.member("iat", epochSeconds(wallClock)).member("nbf", epochSeconds(wallClock));
  payload.member("exp", epochSeconds(wallClock + (isRenewable ? lifetime_ : taskTokenLifetime)));
  payload.member("tid", claims.tenant).member("appid", claims.clientId);
  payload.member("oid", claims.objectId).member("sub", claims.objectId).member("idtyp", "app");
  if (!claims.managedIdentity.empty()) payload.member("xms_mirid", claims.managedIdentity);
  if (!claims.account.empty()) payload.member("account", claims.account);
  if (!claims.job.empty()) payload.member("job", claims.job);
  if (!claims.pool.empty()) payload.member("pool", claims.pool);
  const std::string content = encodeForUrl(R"({"alg":"HS256","typ":"JWT"})") + '.' +
                              encodeForUrl(payload.endObject().take());
  return content + '.' + signatureWith(claims.account.empty() ? key_ : tasksKey_, content);
}

std::variant<Claims, TokenFault> TokenIssuer::check(std::string_view token, Time wallClock) const {
  const auto first = token.find('.');
  const auto last = token.rfind('.');
  if (first == last) return TokenFault::invalid;
  const auto isSignedWith = [&](std::string_view key) {
    return equalInConstantTime(token.substr(last + 1), signatureWith(key, token.substr(0, last)));
  };
  const bool isUsers = isSignedWith(key_);
  if (!isUsers && !isSignedWith(tasksKey_)) return TokenFault::invalid;
  // The signature shows that we issued it, so it parses.
  const auto payload =
      nlohmann::json::parse(decodeFromUrl(std::string(token.substr(first + 1, last - first - 1))));
  if (isUsers == payload.contains("account")) return TokenFault::invalid;
  if (epochSeconds(wallClock) >= payload.at("exp").get<std::int64_t>()) return TokenFault::expired;
  return Claims{.audience = payload.at("aud"),
                .tenant = payload.at("tid"),
                .clientId = payload.at("appid"),
                .objectId = payload.at("oid"),
                .managedIdentity = payload.value("xms_mirid", ""),
                .account = payload.value("account", ""),
                .job = payload.value("job", ""),
                .pool = payload.value("pool", "")};
}

std::optional<Claims> TokenIssuer::claimsOf(std::string_view token, Time wallClock) const {
  auto checked = check(token, wallClock);
  auto* claims = std::get_if<Claims>(&checked);
  return claims != nullptr ? std::optional(std::move(*claims)) : std::nullopt;
}

std::string TokenIssuer::hideSecretsIn(std::string text) const {
  for (const std::string* secret : {&key_, &identitySecret_, &dashboardToken_}) {
    hideValue(text, *secret);
  }
  return withoutCredentials(std::move(text));
}

}  // namespace batchite::api::identity
