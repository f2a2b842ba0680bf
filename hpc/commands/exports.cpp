#include "hpc/commands/exports.hpp"

#include <algorithm>
#include <cctype>
#include <filesystem>

#include "hpc/node/variables.hpp"

namespace batchite::hpc {
namespace {

/// These are not exported: the emulator that runs a task sets those that the task may have.
constexpr std::string_view emulatorsVariables =
    "AZURE_BATCH_ENDPOINT AZURE_BATCH_ACCOUNT AZURE_BATCH_ACCESS_KEY AZ_BATCH_AUTHENTICATION_TOKEN "
    "BATCHITE_CA_FILE BATCHITE_HOSTS_FILE";
constexpr std::string_view trustVariables =
    "SSL_CERT_FILE REQUESTS_CA_BUNDLE CURL_CA_BUNDLE NODE_EXTRA_CA_CERTS "
    "AZURE_FEDERATED_TOKEN_FILE";
constexpr const char* javaVariable = "JAVA_TOOL_OPTIONS";

std::string valueOf(const Variables& variables, const char* name) {
  const auto found = variables.find(name);
  return found != variables.end() ? found->second : "";
}

/// `localhost:80` is not in `localhost:8080`.
bool holdsAddress(std::string_view text, std::string_view address) {
  for (std::size_t at = 0; (at = text.find(address, at)) != std::string_view::npos;) {
    at += address.size();
    if (at == text.size() || std::isdigit(static_cast<unsigned char>(text[at])) == 0) return true;
  }
  return false;
}

/// The ways to write the host and port of a URL.
Words addressesIn(std::string_view url) {
  const Words parts = split(url, "/");
  if (parts.size() < 2) return {};
  const std::string& address = parts[1];
  const std::size_t colon = address.rfind(':');
  if (colon == std::string::npos) return {address};
  return {address, "localhost" + address.substr(colon), "127.0.0.1" + address.substr(colon)};
}

/// Removes the emulator's trust store and proxy from Java's options, and keeps the user's own.
void removeJavaOptions(Variables& variables, const std::string& trustFolder, bool proxied) {
  constexpr std::string_view proxyOptions =
      "-Dhttps.proxyHost -Dhttps.proxyPort -Dhttp.proxyHost -Dhttp.proxyPort -Dhttp.nonProxyHosts";
  Words options = splitWords(valueOf(variables, javaVariable), {.keepsQuotes = true}).words;
  const auto removed = std::erase_if(options, [&](std::string_view value) {
    const std::string_view name = takePart(value, "=");
    if (name == "-Djavax.net.ssl.trustStore")
      return value.find(trustFolder) != std::string_view::npos;
    return proxied && isOneOf(name, proxyOptions);
  });
  if (removed > 0) variables[javaVariable] = joined(options, " ");
  if (options.empty()) variables.erase(javaVariable);
}

bool isSetByTools(const std::string& name) {
  return std::ranges::any_of(
      split("AZURE_ IDENTITY_ BATCHITE_ HTTPS_PROXY", " "),
      [&](const std::string& start) { return startsWithNoCase(name, start); });
}

}  // namespace

Variables exportedVariables(std::string_view exports, bool withAll) {
  const Variables own = environment();
  const bool inJob = own.contains("AZ_BATCH_TASK_ID");
  Variables named;
  bool all = false;
  for (const std::string& item : splitQuoted(exports, ",")) {
    std::string_view value = trimmed(item);
    const std::string name(takePart(value, "="));
    if (item.find('=') != std::string::npos) {
      named[name] = value;
    } else if (own.contains(name)) {
      named[name] = own.at(name);
    } else {
      all = all || equalNoCase(name, "ALL");
    }
  }
  if (!withAll) return named;
  // Whatever `--export` says, a job gets the variables that a login would give it.
  constexpr std::string_view basics = "HOME LANG LOGNAME PATH SHELL USER";
  for (const auto& [name, value] : own) {
    const bool wanted = all || name.starts_with("SLURM_") || isOneOf(name, basics);
    if (wanted && !(inJob && describesJob(name))) named.emplace(name, value);
  }
  return named;
}

std::string namesInExport(std::string_view exports) {
  Words names;
  for (const std::string& item : splitQuoted(exports, ",")) {
    if (equalNoCase(trimmed(item), "ALL")) return "";
    names.push_back(item.substr(0, item.find('=')));
  }
  return joined(names, ",");
}

Words removeAccountVariables(Variables& variables, const Account& account) {
  Words secrets{account.key, account.token, valueOf(variables, keyVariable)};
  Words addresses = addressesIn(account.endpoint);
  for (const std::string& address : addressesIn(valueOf(variables, endpointVariable)))
    addresses.push_back(address);
  // `BATCHITE_CA_FILE` shows that the account is an emulator's, so the managed identity is the
  // emulator's too.
  const std::string trustFolder =
      std::filesystem::path(valueOf(variables, "BATCHITE_CA_FILE")).parent_path();
  if (!trustFolder.empty()) {
    secrets.push_back(valueOf(variables, "IDENTITY_HEADER"));
    for (const std::string& address : addressesIn(valueOf(variables, "IDENTITY_ENDPOINT")))
      addresses.push_back(address);
    const std::string proxy = valueOf(variables, "HTTPS_PROXY");
    const auto isProxy = [&](const std::string& address) { return holdsAddress(proxy, address); };
    removeJavaOptions(variables, trustFolder, std::ranges::any_of(addresses, isProxy));
  }
  std::erase(secrets, "");

  Words usersOwn;
  std::erase_if(variables, [&](const auto& entry) {
    const std::string& name = entry.first;
    const std::string& value = entry.second;
    if (isOneOf(name, emulatorsVariables)) return true;
    if (isOneOf(name, trustVariables))
      return !trustFolder.empty() && value.starts_with(trustFolder);
    const auto isIn = [&](const std::string& secret) {
      return value.find(secret) != std::string::npos;
    };
    const auto leadsThere = [&](const std::string& address) {
      return holdsAddress(value, address);
    };
    if (std::ranges::none_of(secrets, isIn) && std::ranges::none_of(addresses, leadsThere))
      return false;
    if (!isSetByTools(name)) usersOwn.push_back(name);
    return true;
  });
  return usersOwn;
}

void addExportedVariables(Variables& ofTask, const Variables& exported) {
  for (const auto& [name, value] : exported) {
    std::string& own = ofTask[name];
    own = name == javaVariable && !own.empty() ? joined({own, value}, " ") : value;
  }
}

}  // namespace batchite::hpc
