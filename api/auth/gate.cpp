#include "api/auth/gate.hpp"

#include <algorithm>
#include <array>

#include <boost/url/authority_view.hpp>
#include <fmt/format.h>

#include "api/dashboard.hpp"
#include "api/http/azure_hosts.hpp"
#include "api/management/arm_error.hpp"
#include "api/ports/host.hpp"
#include "scheduler/errors.hpp"

namespace batchite::api {
namespace {

using identity::Claims;
using identity::TokenFault;

Response withChallenge(Response response, const Exchange& exchange) {
  response.headers.push_back(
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
  return notAuthenticated(errors::authenticationFailed,
                          fmt::format("The account does not allow authentication by {}", mode),
                          exchange);
}

/// Clients ask for Batch's tokens under many names, their own endpoint among them, so only the
/// names of other services are known to be wrong.
bool isForAnotherService(const Claims& claims) {
  const std::string audience = lower(claims.audience);
  return std::ranges::any_of(
      std::array{"vault.azure.net", "storage.azure.com", "blob.core.windows.net",
                 "graph.microsoft.com", "database.windows.net"},
      [&](const char* service) { return audience.find(service) != std::string::npos; });
}

bool isWithinJob(const Target& target, const BatchAccount& account, const Claims& claims) {
  const std::vector<std::string>& path = target.segments;
  return claims.account == account.name() && path.size() >= 2 && equalNoCase(path[0], "jobs") &&
         equalNoCase(path[1], claims.job);
}

bool isOwnHost(std::string_view header, const std::vector<std::string>& allowedHosts) {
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

}  // namespace

Gate::Gate(const std::string& key, const identity::TokenIssuer& issuer)
    : controlKey_("", key), issuer_(issuer) {}

std::optional<Response> Gate::checkBatch(const Request& request, const Target& target,
                                         const BatchAccount& account, const Exchange& exchange,
                                         Time wallClock) const {
  const auto token = request.credential("Bearer ");
  if (!token) {
    if (const auto failure = account.checkSignature(request, target, wallClock)) {
      account.host().warn(fmt::format("{} {} was not authenticated: {}", request.method,
                                      target.encodedPath, failure->detail));
      return notAuthenticated(
          failure->malformed ? errors::invalidAuthenticationInfo : errors::authenticationFailed,
          failure->detail, exchange);
    }
    return account.takesSharedKey ? std::nullopt
                                  : std::optional(modeNotAllowed("SharedKey", exchange));
  }

  const auto refuse = [&](const std::string& detail) {
    return withChallenge(notAuthenticated(errors::invalidToken, detail, exchange), exchange);
  };
  const auto checked = issuer_.check(*token, wallClock);
  if (const auto* fault = std::get_if<TokenFault>(&checked)) {
    return refuse(*fault == TokenFault::expired
                      ? "The access token has expired"
                      : "The access token was not issued by this emulator");
  }
  const auto& claims = std::get<Claims>(checked);
  if (isForAnotherService(claims)) return refuse("The access token is for " + claims.audience);
  if (claims.job.empty()) {
    return account.takesEntraTokens ? std::nullopt : std::optional(modeNotAllowed("AAD", exchange));
  }
  if (!account.takesTaskTokens) return modeNotAllowed("TaskAuthenticationToken", exchange);
  if (isWithinJob(target, account, claims)) return std::nullopt;
  return errorResponse(BatchError(errors::insufficientAccountPermissions,
                                  "A task's token is good only for its own job, " + claims.job),
                       exchange);
}

std::optional<Response> Gate::checkManagement(const Request& request, const Exchange& exchange,
                                              Time wallClock) const {
  const auto refuse = [&](const char* code, const char* message) {
    return withChallenge(management::armErrorResponse({401, code, message}), exchange);
  };
  const auto token = request.credential("Bearer ");
  if (!token) {
    return refuse(
        "AuthenticationFailed",
        "Authentication failed. The 'Authorization' header is missing, or holds no token.");
  }
  const auto checked = issuer_.check(*token, wallClock);
  if (const auto* fault = std::get_if<TokenFault>(&checked)) {
    return *fault == TokenFault::expired
               ? refuse("ExpiredAuthenticationToken", "The access token has expired.")
               : refuse("InvalidAuthenticationToken", "The access token is invalid.");
  }
  const auto& claims = std::get<Claims>(checked);
  if (isForAnotherService(claims))
    return refuse("InvalidAuthenticationTokenAudience", "The access token is for another service.");
  if (claims.job.empty()) return std::nullopt;
  return refuse("InvalidAuthenticationTokenAudience",
                "A task's token is good only for its own job.");
}

bool Gate::isFromDashboard(const Request& request, const Target& target) const {
  return isDashboardCall(request, target) &&
         issuer_.isDashboardToken(request.credential("Bearer ").value_or(""));
}

std::optional<Response> Gate::checkControl(const Request& request, const Target& target,
                                           const Exchange& exchange) const {
  if (controlKey_.isBearerOf(request) || isFromDashboard(request, target)) return std::nullopt;
  return errorResponse(
      BatchError(errors::authenticationFailed,
                 "A control call needs the header 'Authorization: Bearer <account key>'"),
      exchange);
}

void requireOwnOrigin(const Request& request, const std::vector<std::string>& allowedHosts,
                      bool intercept) {
  const std::string host(request.header("Host").value_or(""));
  if (!isOwnHost(host, allowedHosts) && !(intercept && isAzureHost(host))) {
    throw BatchError(errors::forbidden,
                     "The Host '" + host + "' is not this emulator's; --allow-host adds a name");
  }
  const auto origin = request.header("Origin");
  if (origin && !equalNoCase(*origin, (request.secure ? "https://" : "http://") + host)) {
    throw BatchError(errors::forbidden, "The Origin '" + std::string(*origin) + "' is foreign");
  }
}

}  // namespace batchite::api
