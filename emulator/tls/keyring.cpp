#include "emulator/tls/keyring.hpp"

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <openssl/ssl.h>

#include "api/http/azure_hosts.hpp"
#include "base/io/whole_file.hpp"
#include "emulator/platform/supervisor_link.hpp"
#include "emulator/platform/temporary_folder.hpp"
#include "emulator/tls/authority.hpp"
#include "emulator/tls/files.hpp"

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

}  // namespace

// A member of `Keyring::State`, which has external linkage.
struct UserCertificate {  // NOLINT(misc-use-internal-linkage)
  Credential credential;
  Context context;
};

namespace {

std::string readUserPem(const std::string& path) try {
  return readSmallFile(path);
} catch (const std::runtime_error& error) {
  throw std::runtime_error("Cannot read " + path + ": " + error.what());
}

std::optional<UserCertificate> readUserCertificate(const Options& options) {
  if (options.tlsCertificate.empty()) return std::nullopt;
  try {
    Credential credential =
        Credential::read(readUserPem(options.tlsCertificate), readUserPem(options.tlsKey));
    Context context = serverContext(credential);
    return UserCertificate{std::move(credential), std::move(context)};
  } catch (const std::exception& error) {
    throw std::invalid_argument(std::string("tlsCertificate and tlsKey: ") + error.what());
  }
}

}  // namespace

class Keyring::State {
 public:
  explicit State(const Options& options)
      : ownNames_(ownNamesIn(options)),
        intercept_(options.intercept),
        storageHost_(options.storage.productionHost()),
        keptFolder_(options.tlsFolder),
        user_(readUserCertificate(options)) {}

  [[nodiscard]] bool covers(const std::string& host) const {
    return user_ ? user_->credential.isFor(host) : std::ranges::binary_search(ownNames_, host);
  }

  Context contextFor(const std::string& azureHost, Time now) {
    if (user_ && azureHost.empty()) return user_->context;
    const std::scoped_lock lock(mutex_);
    if (issued_.size() > maxKeptContexts) issued_.clear();
    Issued& issued = issued_[azureHost];
    if (!issued.context || now >= issued.time + renewalAge) {
      const Names names = azureHost.empty() ? ownNames_ : Names{azureHost};
      issued = {serverContext(authority(now).issue(names, now)), now};
    }
    return issued.context;
  }

  fs::path caFile(Time now) {
    const std::scoped_lock lock(mutex_);
    std::string pem = user_ ? user_->credential.chainPem() : "";
    if (!user_ || intercept_) pem += authority(now).rootPem();
    return writeByContent(folder(), "ca", "pem", pem);
  }

 private:
  struct Issued {
    Context context;
    Time time;
  };

  fs::path folder() {
    if (keptFolder_.empty()) return temporaryFolder();
    if (fs::create_directories(keptFolder_)) fs::permissions(keptFolder_, fs::perms::owner_all);
    return keptFolder_;
  }

  const std::string& temporaryFolder() {
    if (temporary_) {
      temporary_->makeIfGone();
      return temporary_->path();
    }
    temporary_.emplace("batchite-trust");
    try {
      remover_.emplace(temporary_->path(), nullptr);
    } catch (const std::system_error&) {  // NOLINT(bugprone-empty-catch)
      // Simulated tasks must work where no supervisor can; then only the destructor removes it.
    }
    return temporary_->path();
  }

  const Authority& authority(Time now) {
    if (!authority_) authority_ = keptFolder_.empty() ? newAuthority(now) : keptAuthority(now);
    return *authority_;
  }

  [[nodiscard]] Authority newAuthority(Time now) const {
    Names names = ownNames_;
    if (intercept_) {
      names.emplace_back(api::batchDomain);
      if (!storageHost_.empty()) names.push_back(storageHost_);
      names.insert(names.end(), api::azureServiceHosts.begin(), api::azureServiceHosts.end());
    }
    return Authority::create(names, now);
  }

  Authority keptAuthority(Time now) {
    const fs::path path = folder() / "authority.pem";
    if (auto saved = Authority::restore(readIfPossible(path), ownNames_, now)) {
      return std::move(*saved);
    }
    Authority made = newAuthority(now);
    writePrivately(path, made.save());
    return made;
  }

  const Names ownNames_;
  const bool intercept_;
  const std::string storageHost_;
  const fs::path keptFolder_;
  const std::optional<UserCertificate> user_;

  std::mutex mutex_;
  std::optional<Authority> authority_;
  std::map<std::string, Issued> issued_;
  std::optional<TemporaryFolder> temporary_;
  std::optional<SupervisorLink> remover_;
};

Keyring::Keyring(const Options& options) : state_(std::make_unique<State>(options)) {}

Keyring::~Keyring() = default;

bool Keyring::covers(const std::string& host) const {
  return state_->covers(host);
}

Context Keyring::contextFor(const std::string& azureHost, Time now) const {
  return state_->contextFor(azureHost, now);
}

fs::path Keyring::caFile(Time now) const {
  return state_->caFile(now);
}

}  // namespace batchite::emulator::tls
