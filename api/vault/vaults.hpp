#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "base/time.hpp"

namespace batchite::api::vault {

/// Azure's limit on a secret's value.
inline constexpr std::size_t maxValueBytes = 25'600;

bool isVaultName(std::string_view name);
bool isSecretName(std::string_view name);

/// Values by vault and secret, as the options give them.
using Seeds = ById<ById<std::string>>;

struct SecretVersion {
  std::string id;
  std::string value;
  std::optional<std::string> contentType;
  NameValues tags;
  bool disabled = false;
  // In seconds since 1970.
  std::optional<std::int64_t> notBefore;
  std::optional<std::int64_t> expires;
  Time created;
  bool isSeed = false;  ///< It comes from the options at each start, and is not stored.
};

/// A secret's versions, oldest first. There is always at least one.
using Versions = std::vector<SecretVersion>;
using Vault = ById<Versions>;

/// The secrets of every Key Vault. A vault needs no creating: one that has no secret is empty.
class Vaults {
 public:
  /// Where a version is.
  struct Place {
    std::string vault;
    std::string secret;
    std::size_t index = 0;
  };

  Vaults(const Seeds& seeds, Time now);

  [[nodiscard]] const ById<Vault>& all() const { return vaults_; }
  [[nodiscard]] const Vault& named(std::string_view name) const;
  /// Of every version.
  [[nodiscard]] std::vector<std::string_view> values() const;

  /// Makes it the secret's newest, and gives it an id if it has none.
  Place add(const std::string& vault, const std::string& secret, SecretVersion version);

  std::vector<Place> unsaved;  ///< The versions not yet saved.

 private:
  ById<Vault> vaults_;
};

}  // namespace batchite::api::vault
