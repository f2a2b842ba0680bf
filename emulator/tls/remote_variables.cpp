#include "emulator/tls/remote_variables.hpp"

#include <filesystem>
#include <string>
#include <utility>

#include <boost/url/url.hpp>
#include <fmt/format.h>

#include "api/auth/token_endpoints.hpp"
#include "base/io/whole_file.hpp"
#include "emulator/tls/trust_store.hpp"

namespace batchite::emulator::tls {
namespace {

void setRemoteAddresses(Variables& variables, const std::string& base) {
  boost::urls::url url(base);
  // Both schemes are served on one port, so neither may fall back on its own default.
  if (!url.has_port()) url.set_port(url.scheme() == "https" ? "443" : "80");
  const std::string plain = url.set_scheme("http").buffer();
  if (url.host() == "127.0.0.1") url.set_host("localhost");
  variables["AZURE_BATCH_ENDPOINT"] = variables["AZURE_AUTHORITY_HOST"] =
      url.set_scheme("https").buffer();
  variables["IDENTITY_ENDPOINT"] = plain + std::string(api::identity::managedIdentityPath);
  for (const char* name : {"BATCHITE_ENDPOINT", "HTTPS_PROXY", "HTTP_PROXY"}) {
    if (variables.contains(name)) variables[name] = plain;
  }
}

}  // namespace

api::RemoteEnvironment forRemoteClient(Variables local, const api::RemoteClient& client) {
  namespace fs = std::filesystem;
  api::RemoteEnvironment remote;
  // Windows takes this separator too.
  const auto copy = [&](const std::string& name, std::string bytes) {
    remote.files[name] = std::move(bytes);
    return client.folder + '/' + name;
  };

  TrustStore trusted;
  trusted.addPem(readSmallFile(local.at("SSL_CERT_FILE")));
  Variables user = client.variables;
  // These come last, and so win over the user's own, such as the type `Windows-ROOT`.
  user["JAVA_TOOL_OPTIONS"] +=
      fmt::format(R"( {0}="{1}" {0}Type=JKS {0}Provider= {0}Password=)",
                  "-Djavax.net.ssl.trustStore", copy("bundle.jks", trusted.javaStore({})));

  const fs::path folder = fs::path(local.at("BATCHITE_CA_FILE")).parent_path();
  for (auto& [name, value] : local) {
    const fs::path file = value;
    if (file.parent_path() == folder) value = copy(file.filename(), readSmallFile(file));
  }
  setRemoteAddresses(local, client.base);
  remote.variables = withProxy(std::move(local), user);
  return remote;
}

}  // namespace batchite::emulator::tls
