#include "api/auth/token_endpoints.hpp"

#include <array>
#include <vector>

#include "api/http/route.hpp"
#include "base/base64.hpp"
#include "base/json/writer.hpp"

namespace batchite::api::identity {
namespace {

Response tokenAnswer(JsonWriter& json, int status = 200) {
  return {.status = status,
          .headers = {{"Content-Type", "application/json; charset=utf-8"},
                      {"Cache-Control", "no-store"}},
          .body = json.endObject().take()};
}

Response refusal(int status, std::string_view code, std::string_view description) {
  JsonWriter json;
  json.beginObject().member("error", code).member("error_description", description);
  Response response = tokenAnswer(json, status);
  response.note = std::string(code) + "; " + std::string(description);
  return response;
}

std::int64_t secondsIn(Duration duration) {
  return duration / std::chrono::seconds(1);
}

JsonWriter beginToken(const Call& call, const Claims& claims) {
  JsonWriter json;
  json.beginObject().member("token_type", "Bearer");
  json.member("access_token", call.issuer.issue(claims, call.wallClock));
  return json;
}

Response managedIdentityToken(const Call& call, const std::string& /*tenant*/) {
  const std::string_view secret = call.request.header("X-IDENTITY-HEADER").value_or("");
  if (call.needsSecret && !call.issuer.isSecret(secret)) {
    return refusal(401, "unauthorized_client",
                   "The header X-IDENTITY-HEADER must hold the value of IDENTITY_HEADER");
  }
  Claims claims{.audience = std::string(findNoCase(call.target.query, "resource").value_or(""))};
  if (claims.audience.empty()) return refusal(400, "invalid_request", "The resource is missing");
  claims.clientId = findNoCase(call.target.query, "client_id").value_or(principalId);

  const Duration lifetime = call.issuer.lifetime();
  JsonWriter json = beginToken(call, claims);
  json.member("resource", claims.audience).member("client_id", claims.clientId);
  json.member("expires_in", std::to_string(secondsIn(lifetime)));
  json.member("expires_on",
              std::to_string(secondsIn(call.wallClock.time_since_epoch() + lifetime)));
  return tokenAnswer(json);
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

Response clientCredentialsToken(const Call& call, const std::string& tenant) {
  const NameValues form = readTokenForm(call.request);
  const auto field = [&](std::string_view name) { return findNoCase(form, name).value_or(""); };
  if (field("grant_type") != "client_credentials") {
    return refusal(400, "unsupported_grant_type", "batchite grants only client_credentials");
  }
  if (call.needsSecret && !call.issuer.isSecret(field("client_secret"))) {
    return refusal(401, "invalid_client",
                   "AADSTS7000215: Invalid client secret provided. The secret of every client is "
                   "the emulator's account key.");
  }
  std::string_view audience = field("scope").empty() ? field("resource") : field("scope");
  audience = audience.substr(0, audience.find("/.default"));
  if (audience.empty() || field("client_id").empty()) {
    return refusal(400, "invalid_request",
                   "AADSTS900144: The request body must contain client_id, and scope or resource.");
  }
  Claims claims{.audience = std::string(audience), .clientId = std::string(field("client_id"))};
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
  std::vector<std::string> tenant;
  const Endpoint* endpoint =
      findRoute(identityRoutes, call.request.method, call.target.segments, tenant).handler;
  if (endpoint == nullptr) return std::nullopt;
  return (*endpoint)(call, tenant.empty() ? "" : tenant.front());
}

}  // namespace batchite::api::identity
