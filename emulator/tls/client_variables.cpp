#include "emulator/tls/client_variables.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdlib>
#include <filesystem>
#include <future>
#include <set>
#include <string_view>
#include <utility>

#include <boost/url/url_view.hpp>
#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/io/system_trust.hpp"
#include "base/io/whole_file.hpp"
#include "base/words.hpp"
#include "emulator/platform/signals.hpp"
#include "emulator/tls/trust_store.hpp"

namespace batchite::emulator::tls {
namespace {

namespace fs = std::filesystem;

/// For OpenSSL, Go and .NET; Python's requests; curl; and Node.
constexpr std::array bundleVariables{"SSL_CERT_FILE", "REQUESTS_CA_BUNDLE", "CURL_CA_BUNDLE",
                                     "NODE_EXTRA_CA_CERTS"};
constexpr const char* javaOptionsVariable = "JAVA_TOOL_OPTIONS";

std::string valueIn(const Variables& variables, const std::string& name) {
  const auto found = variables.find(name);
  return found != variables.end() ? found->second : "";
}

/// The words of `JAVA_TOOL_OPTIONS`.
class JavaOptions {
 public:
  explicit JavaOptions(std::string_view text)
      : words_(splitWords(text, {.keepsQuotes = true}).words) {}

  /// Removes a system property, and returns the value that it had.
  std::string take(const std::string& property) {
    const std::string prefix = "-D" + property + '=';
    std::string value;
    std::erase_if(words_, [&](std::string word) {
      const auto quote = word.find_first_of("\"'");
      if (quote != std::string::npos) std::erase(word, char{word[quote]});
      if (word.starts_with(prefix)) value = word.substr(prefix.size());
      return word.starts_with(prefix);
    });
    return value;
  }

  void set(const std::string& property, const std::string& value) {
    take(property);
    const bool plain = value.find_first_of(" \t\r\n\"'") == std::string::npos;
    const std::string_view quote = plain ? "" : value.find('"') == std::string::npos ? "\"" : "'";
    words_.push_back(fmt::format("-D{0}={1}{2}{1}", property, quote, value));
  }

  [[nodiscard]] std::string text() const { return fmt::format("{}", fmt::join(words_, " ")); }

 private:
  Words words_;
};

/// The bundles that clients are given. Making one starts with all that the system and the user
/// trust already.
class Bundles {
 public:
  explicit Bundles(const Variables& user) {
    text_.reserve(usualTextBytes);
    // The variables mostly name the system's bundle, which is to be read once.
    std::set<std::string> sources(systemBundles.begin(), systemBundles.end());
    for (const char* name : bundleVariables) sources.insert(valueIn(user, name));
    for (const std::string& source : sources) {
      std::error_code notAFolder;
      for (const auto& entry : fs::directory_iterator(source, notAFolder)) addPem(read(entry));
      addPem(read(source));
    }
  }

  void addPem(std::string_view text) { store_.addPem(text); }

  fs::path writePem(const fs::path& folder) {
    text_ = store_.pem(std::move(text_));
    return writeByContent(folder, "bundle", "pem", text_);
  }

  /// With what `javasOwn` holds too.
  fs::path writeJava(const fs::path& folder, const fs::path& javasOwn,
                     const std::string& password) {
    TrustStore more;
    more.addJavaStore(read(javasOwn), password);
    text_ = store_.javaStore(more, std::move(text_));
    return writeByContent(folder, "bundle", "jks", text_);
  }

 private:
  static constexpr std::size_t usualTextBytes = 512UL * 1024;

  std::string_view read(const fs::path& file) {
    return text_ = readIfPossible(file, std::move(text_));
  }

  TrustStore store_;
  /// One buffer for every file, because a new page of memory costs more than the work done in it.
  std::string text_;
};

void setTrust(Variables& own, JavaOptions& java, const Variables& user, Bundles& bundles) {
  const fs::path caFile = own.at("BATCHITE_CA_FILE");
  const fs::path folder = caFile.parent_path();
  bundles.addPem(readSmallFile(caFile));
  const fs::path bundle = bundles.writePem(folder);
  for (const char* name : bundleVariables) own[name] = bundle;

  const std::string property = "javax.net.ssl.trustStore";
  std::string userStore = java.take(property);
  if (userStore.empty() && user.contains("JAVA_HOME")) {
    userStore = user.at("JAVA_HOME") + "/lib/security/cacerts";
  }
  const std::string password = java.take(property + "Password");
  java.take(property + "Type");
  java.take(property + "Provider");
  java.set(property, bundles.writeJava(folder, userStore, password));
}

void setProxy(Variables& own, JavaOptions& java, const Variables& user) {
  const boost::urls::url_view emulator(own.at("IDENTITY_ENDPOINT"));
  const boost::urls::url_view secure(own.at("AZURE_AUTHORITY_HOST"));
  std::string direct;
  if (own.contains("HTTPS_PROXY")) {
    // The user's exceptions are dropped: one that covers Azure's names would lead to the real ones.
    own["https_proxy"] = own.at("HTTPS_PROXY");
    java.set("https.proxyHost", emulator.host_address());
    java.set("https.proxyPort", emulator.port());
    if (own.contains("HTTP_PROXY")) {
      own["http_proxy"] = own.at("HTTP_PROXY");
      java.set("http.proxyHost", emulator.host_address());
      java.set("http.proxyPort", emulator.port());
    }
    java.set("http.nonProxyHosts", secure.host() + '|' + emulator.host());
  } else {
    direct = valueIn(user, "no_proxy") + ',' + valueIn(user, "NO_PROXY");
  }
  direct += ",localhost,127.0.0.1,::1," + emulator.host_address() + ',' + secure.host_address();
  Words hosts;
  for (std::string& host : splitWords(direct, {.separators = ", ", .keepsQuotes = true}).words) {
    if (std::ranges::find(hosts, host) == hosts.end()) hosts.push_back(std::move(host));
  }
  // A star means every host only while it stands alone.
  if (hosts.front() == "*") hosts.resize(1);
  own["NO_PROXY"] = own["no_proxy"] = fmt::format("{}", fmt::join(hosts, ","));
}

}  // namespace

Variables userNetworkVariables() {
  Variables variables;
  const auto copy = [&](const char* name) {
    if (const char* value = std::getenv(name)) variables[name] = value;
  };
  std::ranges::for_each(bundleVariables, copy);
  std::ranges::for_each(std::array{javaOptionsVariable, "JAVA_HOME", "NO_PROXY", "no_proxy"}, copy);
  return variables;
}

Variables withTrustAndProxy(const std::function<Variables()>& makeOwn, const Variables& user) {
  // Making an authority and reading the bundles are the two large parts of a start.
  std::future<Variables> made = std::async(std::launch::async, [&makeOwn] {
    blockAllSignals();
    return makeOwn();
  });
  Bundles bundles(user);
  Variables own = made.get();
  JavaOptions java(valueIn(user, javaOptionsVariable));
  setTrust(own, java, user, bundles);
  setProxy(own, java, user);
  own[javaOptionsVariable] = java.text();
  return own;
}

Variables withProxy(Variables own, const Variables& user) {
  JavaOptions java(valueIn(user, javaOptionsVariable));
  setProxy(own, java, user);
  own[javaOptionsVariable] = java.text();
  return own;
}

}  // namespace batchite::emulator::tls
