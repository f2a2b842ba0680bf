#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "base/time.hpp"
#include "emulator/tls/credential.hpp"

namespace batchite::emulator::tls {

/// Host names and addresses, already checked to be such.
using Names = std::vector<std::string>;

/// A certificate authority that can vouch only for its names, and those below them.
///
/// Java ignores the name constraints of a root. So the root signs one intermediate with the same
/// constraints, which issues the certificates, and the root's key is thrown away.
class Authority {
 public:
  static constexpr std::chrono::days lifetime{5 * 365};
  /// A saved one with less than this to go is not used again.
  static constexpr std::chrono::days reserve{365};
  static constexpr std::chrono::days certificateLifetime{90};

  static Authority create(const Names& names, Time now);
  /// From what `save` gave. Empty if that is damaged, is for other names, or nears its end.
  static std::optional<Authority> restore(std::string_view saved, const Names& names, Time now);

  /// PEM, with the private key.
  [[nodiscard]] std::string save() const { return issuer_.keyPem() + issuer_.chainPem(); }
  /// What clients are to trust.
  [[nodiscard]] std::string rootPem() const { return pemOf(issuer_.chain.back()); }
  /// For a server.
  [[nodiscard]] Credential issue(const Names& names, Time now) const;

 private:
  explicit Authority(Credential issuer) : issuer_(std::move(issuer)) {}

  Credential issuer_;
};

}  // namespace batchite::emulator::tls
