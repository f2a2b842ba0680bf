#include "emulator/tls/keyring.hpp"

#include <algorithm>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <openssl/ssl.h>

#include "api/http/azure_hosts.hpp"
#include "base/io/whole_file.hpp"
#include "emulator/tls/authority.hpp"

namespace batchite::emulator::tls {
namespace {

namespace fs = std::filesystem;

constexpr auto renewalAge = Authority::certificateLifetime * 2 / 3;
constexpr std::size_t maxKeptContexts = 256;

Names ownNamesIn(const Options& options) {
  Names names = options.allowHosts;
  names.insert(names.end(), {"localhost", "127.0.0.1", "::1"});
  if (options.host != "0.0.0.0" && options.host != "::") names.push_back(options.host);
  std::ranges::sort(names);
  names.erase(std::ranges::unique(names).begin(), names.end());
  return names;
}

/// The hosts and domains in whose tunnels the emulator speaks TLS itself.
Names interceptedNamesIn(const Options& options) {
  if (!options.intercept) return {};
  Names names(api::azureServiceHosts.begin(), api::azureServiceHosts.end());
  names.emplace_back(api::batchDomain);
  names.emplace_back(api::vaultDomain);
  if (options.storage.account) names.emplace_back(blobDomain);
  for (const Route& route : options.routes.all()) {
    if (!route.isBlind() && std::ranges::find(names, route.from.host) == names.end())
      names.push_back(route.from.host);
  }
  return names;
}

Context serverContext(const Credential& credential) {
  Context context(checked(SSL_CTX_new(TLS_server_method())), SSL_CTX_free);
  checked(SSL_CTX_set_min_proto_version(context.get(), TLS1_2_VERSION));
  checked(SSL_CTX_use_certificate(context.get(), credential.certificate()));
  checked(SSL_CTX_use_PrivateKey(context.get(), credential.key.get()));
  for (std::size_t link = 1; link < credential.chain.size(); ++link) {
    checked(SSL_CTX_add1_chain_cert(context.get(), credential.chain[link].get()));
  }
  return context;
}

std::string readUserPem(const std::string& path) try {
  return readSmallFile(path);
} catch (const std::runtime_error& error) {
  throw std::runtime_error("Cannot read " + path + ": " + error.what());
}

}  // namespace

Keyring::Keyring(const Options& options)
    : ownNames_(ownNamesIn(options)),
      intercept_(options.intercept),
      interceptedNames_(interceptedNamesIn(options)),
      keptFolder_(options.tlsFolder) {
  if (options.tlsCertificate.empty()) return;
  try {
    user_ = std::make_unique<Credential>(
        Credential::read(readUserPem(options.tlsCertificate), readUserPem(options.tlsKey)));
    userContext_ = serverContext(*user_);
  } catch (const std::exception& error) {
    throw std::invalid_argument(std::string("tlsCertificate and tlsKey: ") + error.what());
  }
}

Keyring::~Keyring() = default;

bool Keyring::covers(const std::string& host) const {
  return user_ ? user_->isFor(host) : std::ranges::binary_search(ownNames_, host);
}

Context Keyring::contextFor(const std::string& tunnelHost, Time now) const {
  if (user_ && tunnelHost.empty()) return userContext_;
  const std::scoped_lock lock(mutex_);
  if (issued_.size() > maxKeptContexts) issued_.clear();
  Issued& issued = issued_[tunnelHost];
  if (!issued.context || now >= issued.time + renewalAge) {
    const Names names = tunnelHost.empty() ? ownNames_ : Names{tunnelHost};
    issued = {serverContext(authority(now).issue(names, now)), now};
  }
  return issued.context;
}

fs::path Keyring::caFile(Time now) const {
  const std::scoped_lock lock(mutex_);
  std::string pem = user_ ? user_->chainPem() : "";
  if (!user_ || intercept_) pem += authority(now).rootPem();
  return writeByContent(folder(), "ca", "pem", pem);
}

fs::path Keyring::folder() const {
  if (!keptFolder_.empty()) {
    if (fs::create_directories(keptFolder_)) fs::permissions(keptFolder_, fs::perms::owner_all);
    return keptFolder_;
  }
  if (temporary_) {
    temporary_->makeIfGone();
    return temporary_->path();
  }
  temporary_.emplace("batchite-trust");
  try {
    remover_.emplace(temporary_->path(), nullptr);
  } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
    // Simulated tasks must work even where no supervisor can start. Then only the destructor
    // removes the folder.
  }
  return temporary_->path();
}

const Authority& Keyring::authority(Time now) const {
  if (!authority_) authority_ = std::make_unique<Authority>(restoreOrCreateAuthority(now));
  return *authority_;
}

Authority Keyring::restoreOrCreateAuthority(Time now) const {
  Names names = ownNames_;
  names.insert(names.end(), interceptedNames_.begin(), interceptedNames_.end());
  if (keptFolder_.empty()) return Authority::create(names, now);

  const fs::path path = folder() / "authority.pem";
  if (auto kept = Authority::restore(readIfPossible(path), ownNames_, now)) return std::move(*kept);
  Authority made = Authority::create(names, now);
  writePrivately(path, made.save());
  return made;
}

}  // namespace batchite::emulator::tls
