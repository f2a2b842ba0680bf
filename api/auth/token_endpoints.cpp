#include "api/auth/token_endpoints.hpp"

#include <algorithm>
#include <array>
#include <span>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "api/auth/audiences.hpp"
#include "api/http/route.hpp"
#include "base/base64.hpp"
#include "base/json/writer.hpp"

namespace batchite::api::identity {
namespace {

using scheduler::ManagedIdentity;

Response tokenAnswer(JsonWriter& json, int status = 200) {
  return {.status = status,
          .headers = {{"Content-Type", "application/json; charset=utf-8"},
                      {"Cache-Control", "no-store"}},
          .body = json.endObject().take()};
}

Response refusal(int status, std::string_view code, std::string_view description) {
  JsonWriter json;
  json.beginObject().member("error", code).member("error_description", description);
  // Clients that use IDENTITY_ENDPOINT show the user only these two members.
  json.member("statusCode", status).member("message", description);
  Response response = tokenAnswer(json, status);
  response.note = std::string(code) + "; " + std::string(description);
  return response;
}

std::int64_t secondsIn(Duration duration) {
  return duration / std::chrono::seconds(1);
}

JsonWriter beginToken(const Call& call, const Claims& claims) {
  call.directory.noteToken(claims);
  JsonWriter json;
  json.beginObject().member("token_type", "Bearer");
  json.member("access_token", call.issuer.issue(claims, call.wallClock));
  return json;
}

void actAs(Claims& claims, const ManagedIdentity& identity) {
  claims.managedIdentity = identity.resourceId;
  claims.clientId = identity.clientId;
  claims.objectId = identity.principalId;
}

/// How a request for a token names one identity among several.
struct IdentityChoice {
  std::string ManagedIdentity::* member;
  std::string_view value;

  [[nodiscard]] const ManagedIdentity* among(std::span<const ManagedIdentity> identities) const {
    const auto found = std::ranges::find_if(
        identities, [&](const ManagedIdentity& one) { return equalNoCase(one.*member, value); });
    return found != identities.end() ? &*found : nullptr;
  }
};

std::vector<IdentityChoice> identityChoicesIn(const NameValues& query) {
  constexpr std::array parameters{std::pair("client_id", &ManagedIdentity::clientId),
                                  std::pair("object_id", &ManagedIdentity::principalId),
                                  std::pair("principal_id", &ManagedIdentity::principalId),
                                  std::pair("mi_res_id", &ManagedIdentity::resourceId),
                                  std::pair("msi_res_id", &ManagedIdentity::resourceId)};
  std::vector<IdentityChoice> choices;
  for (const auto& [name, member] : parameters) {
    const std::string_view value = findNoCase(query, name).value_or("");
    if (!value.empty()) choices.push_back({member, value});
  }
  return choices;
}

/// If the user's request names an identity that was created, the token is that identity's.
/// Otherwise it stays the user's own.
void actAsUsersChoice(Claims& claims, const Call& call, const IdentityChoice& choice) {
  if (choice.member == &ManagedIdentity::clientId) claims.clientId = choice.value;
  const std::vector<ManagedIdentity> created = call.directory.createdIdentities();
  if (const ManagedIdentity* chosen = choice.among(created)) actAs(claims, *chosen);
}

Response managedIdentityAnswer(const Call& call, const Claims& claims) {
  const Duration lifetime = call.issuer.lifetime();
  JsonWriter json = beginToken(call, claims);
  json.member("resource", claims.audience).member("client_id", claims.clientId);
  json.member("expires_in", std::to_string(secondsIn(lifetime)));
  json.member("expires_on",
              std::to_string(secondsIn(call.wallClock.time_since_epoch() + lifetime)));
  return tokenAnswer(json);
}

Response poolIdentityToken(const Call& call, const Claims& secret, Claims claims,
                           std::span<const IdentityChoice> choices) {
  const std::vector<ManagedIdentity> held = call.directory.identitiesOfPool(secret);
  if (held.empty()) {
    return refusal(400, "invalid_request",
                   fmt::format("Identity not found. The pool {} has none; only the management "
                               "plane gives a pool identities.",
                               secret.pool));
  }
  if (choices.empty() && held.size() > 1) {
    return refusal(400, "invalid_request",
                   "Multiple user assigned identities exist, please specify the clientId / "
                   "resourceId of the identity in the token request");
  }
  const ManagedIdentity* chosen = choices.empty() ? &held.front() : choices.front().among(held);
  if (chosen == nullptr) {
    return refusal(400, "invalid_request",
                   fmt::format("Identity not found. The pool {} does not have {}.", secret.pool,
                               choices.front().value));
  }
  actAs(claims, *chosen);
  claims.account = secret.account;
  return managedIdentityAnswer(call, claims);
}

Response managedIdentityToken(const Call& call, const std::string& /*tenant*/) {
  const std::string_view header = call.request.header("X-IDENTITY-HEADER").value_or("");
  const std::optional<Claims> secret = call.issuer.claimsOf(header, call.wallClock);
  const bool isFromTask = secret && !secret->pool.empty();
  if (call.needsSecret && !isFromTask && !call.issuer.isSecret(header)) {
    return refusal(401, "unauthorized_client",
                   "The header X-IDENTITY-HEADER must hold the value of IDENTITY_HEADER");
  }
  Claims claims{.audience = std::string(findNoCase(call.target.query, "resource").value_or(""))};
  if (claims.audience.empty()) return refusal(400, "invalid_request", "The resource is missing");
  const std::vector<IdentityChoice> choices = identityChoicesIn(call.target.query);
  if (choices.size() > 1) {
    return refusal(400, "invalid_request",
                   "Only one of client_id, object_id and the resource id can be given");
  }
  if (isFromTask) return poolIdentityToken(call, *secret, std::move(claims), choices);
  if (!choices.empty()) actAsUsersChoice(claims, call, choices.front());
  return managedIdentityAnswer(call, claims);
}

/// The form's members, with the client's id and secret if those came by HTTP basic authentication.
NameValues readTokenForm(const Request& request) {
  NameValues form = parseQuery(request.body).value_or(NameValues());
  const auto credential = request.credential("Basic ");
  if (!credential) return form;
  const std::string pair = decodeBase64(*credential).value_or("");
  const auto colon = pair.find(':');
  const auto basic =
      parseQuery("client_id=" + pair.substr(0, colon) + "&client_secret=" + pair.substr(colon + 1));
  if (basic) form.insert(form.end(), basic->begin(), basic->end());
  return form;
}

/// Who a client assertion proves the client to be: the user, if it is the user's secret, or else
/// the holder of an exchange token. batchite cannot check other issuers' signatures.
std::optional<Claims> assertedBy(const Call& call, std::string_view assertion) {
  auto claims = call.issuer.claimsOf(assertion, call.wallClock);
  if (claims && audienceNamed(claims->audience) == Audience::exchange) return claims;
  if (!call.needsSecret || call.issuer.isSecret(assertion)) return Claims();
  return std::nullopt;
}

Response clientCredentialsToken(const Call& call, const std::string& tenant) {
  const NameValues form = readTokenForm(call.request);
  const auto field = [&](std::string_view name) { return findNoCase(form, name).value_or(""); };
  if (field("grant_type") != "client_credentials") {
    return refusal(400, "unsupported_grant_type", "batchite grants only client_credentials");
  }
  Claims claims;
  if (const std::string_view assertion = trimmed(field("client_assertion")); !assertion.empty()) {
    auto asserted = assertedBy(call, assertion);
    if (!asserted) {
      return refusal(401, "invalid_client",
                     "AADSTS700211: No matching federated identity record found. The assertion "
                     "must be what AZURE_FEDERATED_TOKEN_FILE holds, or this emulator's token for "
                     "api://AzureADTokenExchange.");
    }
    claims = std::move(*asserted);
  } else if (call.needsSecret && !call.issuer.isSecret(field("client_secret"))) {
    return refusal(401, "invalid_client",
                   "AADSTS7000215: Invalid client secret provided. The secret of every client is "
                   "the emulator's account key.");
  }
  const std::string_view audience = field("scope").empty() ? field("resource") : field("scope");
  // MSAL for Java puts OpenID's scopes first.
  const std::string_view upToResource = audience.substr(0, audience.find("/.default"));
  claims.audience = upToResource.substr(upToResource.rfind(' ') + 1);
  if (claims.audience.empty() || field("client_id").empty()) {
    return refusal(400, "invalid_request",
                   "AADSTS900144: The request body must contain client_id, and scope or resource.");
  }
  // An identity keeps its own roles, so that an exchange gives a task no more than it had.
  if (claims.managedIdentity.empty()) {
    actAsUsersChoice(claims, call, {&ManagedIdentity::clientId, field("client_id")});
  }
  if (!equalNoCase(tenant, "adfs")) claims.tenant = tenant;
  JsonWriter json = beginToken(call, claims);
  const std::int64_t lifetime = secondsIn(call.issuer.lifetime());
  return tokenAnswer(json.member("expires_in", lifetime).member("ext_expires_in", lifetime));
}

Response openIdConfiguration(const Call& call, const std::string& tenant) {
  const std::string authority = call.base + '/' + percentEncode(tenant);
  const std::string version = call.target.segments.size() > 3 ? "/v2.0" : "";
  JsonWriter json;
  json.beginObject().member("issuer", authority + version);
  json.member("authorization_endpoint", authority + "/oauth2" + version + "/authorize");
  json.member("token_endpoint", authority + "/oauth2" + version + "/token");
  json.member("jwks_uri", authority + "/discovery/v2.0/keys");
  json.key("grant_types_supported").raw(R"(["client_credentials"])");
  return tokenAnswer(json);
}

/// Tokens are signed with a secret, so there is no public key to list.
Response signingKeys(const Call& /*call*/, const std::string& /*tenant*/) {
  return tokenAnswer(JsonWriter().beginObject().key("keys").raw("[]"));
}

/// Clients ask whether their authority is a real one. Every authority that they can reach here is.
Response discoverInstance(const Call& call, const std::string& /*tenant*/) {
  const std::string_view endpoint =
      findNoCase(call.target.query, "authorization_endpoint").value_or("");
  const std::string_view asked = endpoint.substr(0, endpoint.find("/oauth2"));
  // Only the tenant is kept, since MSAL leaves the port out of the authority that it asks about.
  const std::string authority = call.base + '/' + percentEncode(asked.substr(asked.rfind('/') + 1));
  const std::string_view host = call.request.header("Host").value_or("");
  JsonWriter json;
  json.beginObject().member("api-version", "1.1");
  json.member("tenant_discovery_endpoint", authority + "/v2.0/.well-known/openid-configuration");
  json.key("metadata").beginArray().beginObject();
  json.member("preferred_network", host).member("preferred_cache", host);
  return tokenAnswer(
      json.key("aliases").beginArray().value(host).endArray().endObject().endArray());
}

using Endpoint = Response (*)(const Call&, const std::string& tenant);

constexpr auto identityRoutes = std::to_array<Route<Endpoint>>({
    {"GET", managedIdentityPath, managedIdentityToken},
    {"POST", "/{}/oauth2/v2.0/token", clientCredentialsToken},
    {"POST", "/{}/oauth2/token", clientCredentialsToken},
    {"GET", "/{}/v2.0/.well-known/openid-configuration", openIdConfiguration},
    {"GET", "/{}/.well-known/openid-configuration", openIdConfiguration},
    {"GET", "/{}/discovery/v2.0/keys", signingKeys},
    {"GET", "/common/discovery/instance", discoverInstance},
});

}  // namespace

std::optional<Response> handle(const Call& call) {
  // This runs for every request, so first look cheaply for a segment that every token path has.
  const auto isTelling = [](std::string_view segment) {
    return equalNoCase(segment, "token") || equalNoCase(segment, ".well-known") ||
           equalNoCase(segment, "discovery");
  };
  if (std::ranges::none_of(call.target.segments, isTelling)) return std::nullopt;
  std::vector<std::string> tenant;
  const Endpoint* endpoint =
      findRoute(identityRoutes, call.request.method, call.target.segments, tenant).handler;
  if (endpoint == nullptr) return std::nullopt;
  return (*endpoint)(call, tenant.empty() ? "" : tenant.front());
}

}  // namespace batchite::api::identity
