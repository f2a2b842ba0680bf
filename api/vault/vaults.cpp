#include "api/vault/vaults.hpp"

#include <utility>

#include <fmt/format.h>

#include "base/crypto.hpp"

namespace batchite::api::vault {

bool isVaultName(std::string_view name) {
  return name.size() >= 3 && name.size() <= 24 && isSpeltWith(name, "-");
}

bool isSecretName(std::string_view name) {
  return name.size() <= 127 && isSpeltWith(name, "-");
}

Vaults::Vaults(const Seeds& seeds, Time now) {
  for (const auto& [vault, secrets] : seeds) {
    for (const auto& [secret, value] : secrets) {
      add(vault, secret, {.value = value, .created = now, .isSeed = true});
    }
  }
}

const Vault& Vaults::named(std::string_view name) const {
  static const Vault empty;
  const auto found = vaults_.find(name);
  return found != vaults_.end() ? found->second : empty;
}

std::vector<std::string_view> Vaults::values() const {
  std::vector<std::string_view> values;
  for (const auto& [name, vault] : vaults_) {
    for (const auto& [secret, versions] : vault) {
      for (const SecretVersion& version : versions) values.emplace_back(version.value);
    }
  }
  return values;
}

Vaults::Place Vaults::add(const std::string& vault, const std::string& secret,
                          SecretVersion version) {
  Versions& versions = vaults_[vault][secret];
  if (version.id.empty()) {
    // The id is a hash of the previous version's id, so ids repeat from run to run and reveal no
    // value.
    const std::string origin = version.isSeed ? "seed" : versions.empty() ? "" : versions.back().id;
    version.id =
        encodeHex(sha256(lower(fmt::format("{}/{}/{}", vault, secret, origin))).substr(0, 16));
  }
  versions.push_back(std::move(version));
  return {vault, secret, versions.size() - 1};
}

}  // namespace batchite::api::vault
