#include "api/vault/vault_calls.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <iterator>
#include <map>
#include <optional>
#include <span>
#include <string_view>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/auth/audiences.hpp"
#include "api/http/azure_hosts.hpp"
#include "api/http/route.hpp"
#include "api/management/arm_error.hpp"
#include "base/json/depth.hpp"
#include "base/json/writer.hpp"

namespace batchite::api::vault {
namespace {

/// Key Vault's errors have the management plane's shape.
using VaultError = management::ArmError;
/// What stood for each `{}` of a route.
using Names = std::vector<std::string>;

constexpr int maxItemsPerPage = 25;

VaultError badParameter(const std::string& message) {
  return {400, "BadParameter", message};
}

Response vaultAnswer(JsonWriter& json) {
  return {.headers = {{"Content-Type", std::string(management::armContentType)},
                      {"Cache-Control", "no-cache"}},
          .body = json.endObject().take()};
}

std::string urlInVault(const Call& call, std::string_view path) {
  return fmt::format("https://{}.{}{}", call.vault, vaultDomain, path);
}

/// All but the value. `path` follows `/secrets/`.
JsonWriter& beginSecret(JsonWriter& json, const Call& call, const std::string& path,
                        const SecretVersion& version) {
  const std::int64_t created = version.created.time_since_epoch() / std::chrono::seconds(1);
  json.beginObject().member("id", urlInVault(call, "/secrets/" + path));
  json.member("contentType", version.contentType);
  json.key("attributes").beginObject().member("enabled", !version.disabled);
  json.member("nbf", version.notBefore).member("exp", version.expires);
  json.member("created", created).member("updated", created);
  json.member("recoveryLevel", "Recoverable+Purgeable").member("recoverableDays", 90).endObject();
  nlohmann::json tags = nlohmann::json::object();
  for (const auto& [name, value] : version.tags) tags[name] = value;
  return json.key("tags").raw(tags.dump());
}

Response secretAnswer(const Call& call, const std::string& name, const SecretVersion& version) {
  JsonWriter json;
  beginSecret(json, call, name + '/' + version.id, version).member("value", version.value);
  return vaultAnswer(json);
}

std::string checkedName(std::string name) {
  if (isSecretName(name)) return name;
  throw badParameter("A secret's name has up to 127 letters, digits and hyphens.");
}

VaultError secretNotFound(const Call& call, const std::string& name) {
  const bool isEmpty = call.vaults.named(call.vault).empty();
  return {
      404, "SecretNotFound",
      fmt::format("A secret with (name/id) {} was not found in this key vault.{}", name,
                  isEmpty ? " It is empty; batchite's option keyVaults gives it secrets." : "")};
}

Response getSecret(const Call& call, const Names& names) {
  const Vault& vault = call.vaults.named(call.vault);
  const auto secret = vault.find(checkedName(names.front()));
  if (secret == vault.end()) throw secretNotFound(call, names.front());
  const Versions& versions = secret->second;
  const auto version = names.size() == 1
                           ? std::prev(versions.end())
                           : std::ranges::find(versions, lower(names.back()), &SecretVersion::id);
  if (version == versions.end()) throw secretNotFound(call, names.front() + '/' + names.back());
  if (version->disabled) {
    throw VaultError(403, "Forbidden", "Operation get is not allowed on a disabled secret.");
  }
  return secretAnswer(call, secret->first, *version);
}

/// Empty if it is missing or null.
template <class Type>
std::optional<Type> memberOf(const nlohmann::json& object, const char* name) try {
  const auto found = object.find(name);
  if (found == object.end() || found->is_null()) return std::nullopt;
  return found->get<Type>();
} catch (const nlohmann::json::exception&) {
  throw badParameter(fmt::format("The property '{}' has the wrong type.", name));
}

SecretVersion readSecret(const Call& call) {
  using Object = nlohmann::json::object_t;
  const std::string& text = call.request.body;
  const auto body = nlohmann::json::parse(isTooDeep(text) ? "" : text, nullptr, false);
  auto value = memberOf<std::string>(body, "value");
  if (!value) throw badParameter("The body must be a JSON object with the property 'value'.");
  if (value->size() > maxValueBytes) {
    throw badParameter(fmt::format("A secret holds at most {} bytes.", maxValueBytes));
  }
  const nlohmann::json attributes = memberOf<Object>(body, "attributes").value_or(Object());
  SecretVersion version{.value = std::move(*value),
                        .contentType = memberOf<std::string>(body, "contentType"),
                        .disabled = !memberOf<bool>(attributes, "enabled").value_or(true),
                        .notBefore = memberOf<std::int64_t>(attributes, "nbf"),
                        .expires = memberOf<std::int64_t>(attributes, "exp"),
                        .created = call.now};
  using Tags = std::map<std::string, std::string>;
  for (const auto& [name, tag] : memberOf<Tags>(body, "tags").value_or(Tags())) {
    version.tags.push_back({name, tag});
  }
  return version;
}

Response setSecret(const Call& call, const Names& names) {
  const std::string name = checkedName(names.front());
  call.vaults.unsaved.push_back(call.vaults.add(call.vault, name, readSecret(call)));
  return secretAnswer(call, name, call.vaults.named(call.vault).at(name).back());
}

/// The versions to list, by what follows `/secrets/` in their ids. A page starts after a key, so
/// secrets may be added between pages.
Response pageOf(const Call& call, const ById<const SecretVersion*>& items) {
  const auto query = [&](const char* name) { return findNoCase(call.target.query, name); };
  const int size = query("maxresults")
                       ? parseCount(*query("maxresults"), maxItemsPerPage).value_or(0)
                       : maxItemsPerPage;
  if (size == 0) throw badParameter("maxresults must be from 1 to 25.");
  JsonWriter json;
  json.beginObject().key("value").beginArray();
  auto item = items.upper_bound(query("$skiptoken").value_or(""));
  for (int count = 0; count < size && item != items.end(); ++count, ++item) {
    beginSecret(json, call, item->first, *item->second).endObject();
  }
  json.endArray().key("nextLink");
  if (item == items.end()) return vaultAnswer(json.raw("null"));
  return vaultAnswer(json.value(fmt::format("{}?api-version={}&$skiptoken={}&maxresults={}",
                                            urlInVault(call, call.target.encodedPath),
                                            percentEncode(query("api-version").value_or("")),
                                            percentEncode(std::prev(item)->first), size)));
}

Response listSecrets(const Call& call, const Names& /*names*/) {
  ById<const SecretVersion*> items;
  for (const auto& [name, versions] : call.vaults.named(call.vault)) items[name] = &versions.back();
  return pageOf(call, items);
}

Response listVersions(const Call& call, const Names& names) {
  ById<const SecretVersion*> items;
  const Vault& vault = call.vaults.named(call.vault);
  if (const auto secret = vault.find(checkedName(names.front())); secret != vault.end()) {
    for (const SecretVersion& one : secret->second) items[secret->first + '/' + one.id] = &one;
  }
  return pageOf(call, items);
}

constexpr auto vaultRoutes = std::to_array<Route<Response (*)(const Call&, const Names&)>>({
    {"GET", "/secrets", listSecrets},
    {"GET", "/secrets/{}", getSecret},
    {"PUT", "/secrets/{}", setSecret},
    {"GET", "/secrets/{}/versions", listVersions},
    {"GET", "/secrets/{}/{}", getSecret},
});

Response routeToSecrets(const Call& call) {
  if (findNoCase(call.target.query, "api-version").value_or("").empty()) {
    throw badParameter("api-version must be specified.");
  }
  // For the newest version, clients leave the last segment empty.
  std::span<const std::string> path = call.target.segments;
  if (!path.empty() && path.back().empty()) path = path.first(path.size() - 1);
  Names names;
  const auto* handler = findRoute(vaultRoutes, call.request.method, path, names).handler;
  if (handler != nullptr) return (*handler)(call, names);
  // Not 501, which clients would try again and again.
  throw VaultError(400, "NotImplemented",
                   "Of Key Vault, batchite only gets, lists and sets secrets. A route can lead "
                   "this host to another emulator.");
}

}  // namespace

Response challenge(const std::string& message) {
  Response response = management::armErrorResponse({401, "Unauthorized", message});
  // Clients ask for a token from the tenant that is named here, and most refuse any but their own.
  // With `adfs` they keep their own.
  response.headers.add(
      {"WWW-Authenticate",
       fmt::format(
           R"(Bearer authorization="https://login.microsoftonline.com/adfs", resource="{}")",
           identity::vaultAudience)});
  return response;
}

Response handle(const Call& call) try {
  return routeToSecrets(call);
} catch (const VaultError& error) {
  return management::armErrorResponse(error);
}

}  // namespace batchite::api::vault
