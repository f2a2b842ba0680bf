#include "api/auth/gate.hpp"

#include <algorithm>
#include <cstdint>
#include <string_view>
#include <variant>

#include <boost/url/authority_view.hpp>
#include <fmt/format.h>

#include "api/auth/audiences.hpp"
#include "api/dashboard.hpp"
#include "api/http/azure_hosts.hpp"
#include "api/management/arm_error.hpp"
#include "api/ports/host.hpp"
#include "api/vault/vault_calls.hpp"
#include "scheduler/errors.hpp"

namespace batchite::api {
namespace {

using identity::Audience;
using identity::Claims;
using identity::TokenFault;

Response withChallenge(Response response, const Exchange& exchange) {
  response.headers.add(
      {"WWW-Authenticate", fmt::format(R"(Bearer authorization_uri="{}/{}", error="invalid_token")",
                                       exchange.base, identity::tenantId)});
  return response;
}

Response notAuthenticated(const ErrorKind& kind, const std::string& detail,
                          const Exchange& exchange) {
  return errorResponse(BatchError(kind, NameValues{{"AuthenticationErrorDetail", detail}}),
                       exchange);
}

Response modeNotAllowed(std::string_view mode, const Exchange& exchange) {
  return notAuthenticated(
      errors::authenticationFailed,
      fmt::format("The specified type of authentication {} is not allowed for this account.", mode),
      exchange);
}

bool isFor(Audience service, const Claims& claims) {
  return identity::audienceNamed(claims.audience) == service;
}

std::string wrongAudience(const Claims& claims, std::string_view wanted) {
  return fmt::format(
      "The access token has been obtained from wrong audience or resource '{}'. It must be '{}'.",
      claims.audience, wanted);
}

std::string lackOfRole(const Claims& claims, const identity::Action& action) {
  return fmt::format(
      "The client '{}' with object id '{}' does not have authorization to perform action '{}' over "
      "scope '{}' or the scope is invalid. Assign it a role, or set batchite's option "
      "identityRole.",
      claims.clientId, claims.objectId, action.name, action.scope);
}

std::optional<Response> checkSharedKey(const Knock& knock) {
  const BatchAccount& account = knock.account;
  if (const auto failure = account.checkSignature(knock.request, knock.target, knock.wallClock)) {
    account.host().warn(fmt::format("{} {} was not authenticated: {}", knock.request.method,
                                    knock.target.encodedPath, failure->detail));
    return notAuthenticated(
        failure->malformed ? errors::invalidAuthenticationInfo : errors::authenticationFailed,
        failure->detail, knock.exchange);
  }
  if (acceptsSharedKey(account)) return std::nullopt;
  return modeNotAllowed("SharedKey", knock.exchange);
}

std::optional<Response> checkJobToken(const Knock& knock, const Claims& claims) {
  const bool isInAccount = claims.account == knock.account.name();
  if (isInAccount && claims.job == identity::everyJob) return std::nullopt;
  if (!knock.account.takesTaskTokens)
    return modeNotAllowed("TaskAuthenticationToken", knock.exchange);
  const std::vector<std::string>& path = knock.target.segments;
  if (isInAccount && path.size() >= 2 && equalNoCase(path[0], "jobs") &&
      equalNoCase(path[1], claims.job)) {
    return std::nullopt;
  }
  return errorResponse(BatchError(errors::insufficientAccountPermissions,
                                  "A task's token is good only for its own job, " + claims.job),
                       knock.exchange);
}

std::optional<Response> checkEntraToken(const Knock& knock, const Claims& claims) {
  if (!knock.account.takesEntraTokens) return modeNotAllowed("AAD", knock.exchange);
  if (claims.managedIdentity.empty()) return std::nullopt;
  Host& host = knock.account.host();
  const identity::Action action = identity::batchAction(knock.request.method, knock.target,
                                                        host.account().settings.profile.resourceId);
  if (knock.directory.permits(claims, action, host)) return std::nullopt;
  return errorResponse(BatchError(errors::permissionDenied, lackOfRole(claims, action)),
                       knock.exchange);
}

/// Whether `Host` is `127.0.0.1:PORT` or `localhost:PORT`. Those need no full parsing.
bool isUsualHost(std::string_view header) {
  const std::string_view name = takePart(header, ":");
  return (name == "127.0.0.1" || name == "localhost") && parseNumber<std::uint16_t>(header);
}

bool isOwnHost(std::string_view header, const std::vector<std::string>& allowedHosts) {
  if (isUsualHost(header)) return true;
  const auto authority = boost::urls::parse_authority({header.data(), header.size()});
  if (!authority || authority->has_userinfo()) return false;
  if (authority->host_type() == boost::urls::host_type::ipv4 &&
      authority->host_ipv4_address().is_loopback()) {
    return true;
  }
  const std::string name = authority->host_address();
  return name == "::1" || equalNoCase(name, "localhost") ||
         std::ranges::any_of(
             allowedHosts, [&](const std::string& allowed) { return equalNoCase(allowed, name); });
}

/// A client that is told where the management plane is, as Terraform is, asks for a token for that
/// address.
bool isForThisAddress(const Claims& claims, const Request& request) {
  std::string_view address = claims.audience;
  if (!startsWithNoCase(address, "https://") && !startsWithNoCase(address, "http://")) return false;
  address.remove_prefix(address.find("//") + 2);
  while (address.ends_with('/')) address.remove_suffix(1);
  return !isAzureHost(address) &&
         (equalNoCase(address, request.header("Host").value_or("")) || isOwnHost(address, {}));
}

}  // namespace

Gate::Gate(const std::string& key, const identity::TokenIssuer& issuer)
    : controlKey_("", key), issuer_(issuer) {}

std::optional<Response> Gate::checkBatch(const Knock& knock) const {
  const auto token = knock.request.credential("Bearer ");
  if (!token) return checkSharedKey(knock);

  const auto refuse = [&](const std::string& detail) {
    return withChallenge(notAuthenticated(errors::invalidToken, detail, knock.exchange),
                         knock.exchange);
  };
  const auto checked = issuer_.check(*token, knock.wallClock);
  if (const auto* fault = std::get_if<TokenFault>(&checked)) {
    return refuse(*fault == TokenFault::expired
                      ? "The access token has expired"
                      : "The access token was not issued by this emulator");
  }
  const auto& claims = std::get<Claims>(checked);
  if (!isFor(Audience::batch, claims))
    return refuse(wrongAudience(claims, identity::batchAudience));
  return claims.job.empty() ? checkEntraToken(knock, claims) : checkJobToken(knock, claims);
}

std::optional<Response> Gate::checkManagement(const Knock& knock) const {
  const auto refuse = [&](const char* code, const std::string& message) {
    return withChallenge(management::armErrorResponse({401, code, message}), knock.exchange);
  };
  const auto token = knock.request.credential("Bearer ");
  if (!token) {
    return refuse(
        "AuthenticationFailed",
        "Authentication failed. The 'Authorization' header is missing, or holds no token.");
  }
  const auto checked = issuer_.check(*token, knock.wallClock);
  if (const auto* fault = std::get_if<TokenFault>(&checked)) {
    return *fault == TokenFault::expired
               ? refuse("ExpiredAuthenticationToken", "The access token has expired.")
               : refuse("InvalidAuthenticationToken", "The access token is invalid.");
  }
  const auto& claims = std::get<Claims>(checked);
  if (!isFor(Audience::management, claims) && !isForThisAddress(claims, knock.request)) {
    return refuse("InvalidAuthenticationTokenAudience",
                  wrongAudience(claims, identity::managementAudience));
  }
  const identity::Action action = identity::managementAction(knock.request.method, knock.target);
  if (knock.directory.permits(claims, action, knock.account.host())) return std::nullopt;
  return management::armErrorResponse({403, "AuthorizationFailed", lackOfRole(claims, action)});
}

std::optional<Response> Gate::checkVault(const Knock& knock) const {
  const auto token = knock.request.credential("Bearer ");
  if (!token) return vault::challenge("AKV10000: Request is missing a Bearer or PoP token.");
  const auto claims = issuer_.claimsOf(*token, knock.wallClock);
  if (!claims) return vault::challenge("The token has expired, or is not this emulator's.");
  if (isFor(Audience::vault, *claims)) return std::nullopt;
  return vault::challenge(fmt::format("AKV10022: Invalid audience. Expected {}, found: {}.",
                                      identity::vaultAudience, claims->audience));
}

bool Gate::isFromDashboard(const Request& request, const Target& target) const {
  return isDashboardCall(request, target) &&
         issuer_.isDashboardToken(request.credential("Bearer ").value_or(""));
}

std::optional<Response> Gate::checkControl(const Request& request, const Target& target,
                                           const Exchange& exchange) const {
  if (controlKey_.isBearerOf(request) || isFromDashboard(request, target)) return std::nullopt;
  const char* reason =
      request.credential("Bearer ")
          ? "That is not this emulator's key. Correct BATCHITE_KEY, or run "
            "`eval \"$(batchite env)\"` again"
          : "A control call needs the header 'Authorization: Bearer <account key>'";
  return errorResponse(BatchError(errors::authenticationFailed, reason), exchange);
}

bool acceptsSharedKey(const BatchAccount& account) {
  return account.takesSharedKey && !account.host().account().settings.profile.inUserSubscription;
}

void requireOwnOrigin(const Request& request, const std::vector<std::string>& allowedHosts,
                      bool intercept) {
  const std::string_view host = request.header("Host").value_or("");
  if (!isOwnHost(host, allowedHosts) && !(intercept && isAzureHost(host))) {
    throw BatchError(
        errors::forbidden,
        fmt::format("The Host '{}' is not this emulator's; --allow-host adds a name", host));
  }
  const auto origin = request.header("Origin");
  if (origin &&
      !equalNoCase(*origin, (request.secure ? "https://" : "http://") + std::string(host))) {
    throw BatchError(errors::forbidden, "The Origin '" + std::string(*origin) + "' is foreign");
  }
}

}  // namespace batchite::api
