#include "emulator/engine/access.hpp"

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <utility>
#include <vector>

#include "api/auth/token_endpoints.hpp"
#include "api/http/message.hpp"
#include "base/io/whole_file.hpp"
#include "emulator/nodes/commands/container.hpp"
#include "emulator/platform/clock.hpp"
#include "emulator/routes/guarded_names.hpp"

namespace batchite::emulator {
namespace {

NameValues variablesToInherit(const Options& options) {
  std::vector<std::string> names{"PATH"};
  names.insert(names.end(), options.passEnv.begin(), options.passEnv.end());
  NameValues variables;
  for (std::string& name : names) {
    if (const char* value = std::getenv(name.c_str()))
      variables.push_back({std::move(name), value});
  }
  return variables;
}

/// Where a client on this machine reaches a server that listens on `host`.
std::string reachableHost(const std::string& host) {
  return host == "0.0.0.0" ? "127.0.0.1" : host == "::" ? "::1" : host;
}

std::string joinHostAndPort(const std::string& host, int port) {
  const bool ipv6 = host.find(':') != std::string::npos;
  return (ipv6 ? '[' + host + ']' : host) + ':' + std::to_string(port);
}

}  // namespace

Access::Access(const Options& options)
    : options_(options),
      issuer_(options.key, options.tokenLifetime),
      keyring_(options),
      user_(tls::userNetworkVariables()),
      inherited_(variablesToInherit(options)),
      engineVariables_(containerEngineVariables()) {}

std::string Access::authorityOf(int port) const {
  return joinHostAndPort(reachableHost(options_.host), port);
}

std::string Access::httpsUrlOf(int port) const {
  std::vector<std::string> hosts{reachableHost(options_.host)};
  if (hosts.front() == "127.0.0.1") hosts.insert(hosts.begin(), "localhost");
  hosts.insert(hosts.end(), options_.allowHosts.begin(), options_.allowHosts.end());
  const auto covered =
      std::ranges::find_if(hosts, [&](const std::string& host) { return keyring_.covers(host); });
  return "https://" + joinHostAndPort(covered != hosts.end() ? *covered : hosts.front(), port);
}

tls::Variables Access::addressVariables(int port) const {
  tls::Variables variables{
      {"AZURE_AUTHORITY_HOST", httpsUrlOf(port)},
      {"IDENTITY_ENDPOINT", httpUrlOf(port) + std::string(api::identity::managedIdentityPath)}};
  if (options_.intercept) variables["HTTPS_PROXY"] = httpUrlOf(port);
  if (options_.routes.takePlainHttp()) variables["HTTP_PROXY"] = httpUrlOf(port);
  return variables;
}

tls::Variables Access::commonVariables(int port) const {
  tls::Variables variables = addressVariables(port);
  const std::filesystem::path authority = keyring_.caFile(wallTime());
  variables["BATCHITE_CA_FILE"] = authority;
  if (options_.intercept && options_.nameGuard)
    variables[hostsFileVariable] = writeNameGuard(authority.parent_path(), options_);
  return variables;
}

tls::Variables Access::ownClientVariables(int port) const {
  tls::Variables variables = commonVariables(port);
  const std::string secret = issuer_.identitySecret();
  const auto folder = std::filesystem::path(variables.at("BATCHITE_CA_FILE")).parent_path();
  variables.insert({
      {"IDENTITY_HEADER", secret},
      {"AZURE_BATCH_ENDPOINT", httpsUrlOf(port)},
      {"AZURE_BATCH_ACCOUNT", options_.account},
      {"BATCHITE_ENDPOINT", httpUrlOf(port)},
      {"AZURE_BATCH_ACCESS_KEY", options_.key},
      {"AZURE_TOKEN_CREDENTIALS", "ManagedIdentityCredential"},
      // These hide the user's own from code that does not heed that. With any other tenant, MSAL
      // would ask Microsoft about the authority.
      {"AZURE_TENANT_ID", "adfs"},
      {"AZURE_CLIENT_ID", std::string(api::identity::principalId)},
      {"AZURE_CLIENT_SECRET", secret},
      {"AZURE_FEDERATED_TOKEN_FILE", writeByContent(folder, "assertion", "txt", secret)},
  });
  if (options_.storage.azurite) {
    const StorageAccount& storage = *options_.storage.account;
    variables.insert({{"AZURE_STORAGE_CONNECTION_STRING", storage.connectionString()},
                      {"AZURE_STORAGE_ACCOUNT", storage.name},
                      {"AZURE_STORAGE_KEY", storage.key}});
  }
  return variables;
}

tls::Variables Access::clientVariables(int port) const {
  return tls::withTrustAndProxy([&] { return ownClientVariables(port); }, user_);
}

tls::Variables Access::userVariablesOfTasks() const {
  tls::Variables user = user_;
  for (const char* name : {"JAVA_TOOL_OPTIONS", "NO_PROXY", "no_proxy"}) {
    if (!api::findNoCase(inherited_, name)) user.erase(name);
  }
  return user;
}

tls::Variables Access::taskVariables(int port) const {
  return tls::withTrustAndProxy([&] { return commonVariables(port); }, userVariablesOfTasks());
}

tls::Variables Access::taskAddresses(int port) const {
  return tls::withProxy(addressVariables(port), userVariablesOfTasks());
}

}  // namespace batchite::emulator
