#pragma once

#include <chrono>
#include <optional>
#include <string>
#include <string_view>
#include <utility>

#include "base/time.hpp"
#include "emulator/tls/credential.hpp"
#include "emulator/tls/x509.hpp"

namespace batchite::emulator::tls {

/// A certificate authority that can vouch only for its names, and those below them.
///
/// Java ignores the name constraints of a root. So the root signs one intermediate with the same
/// constraints, which issues the certificates, and the root's key is thrown away.
class Authority {
 public:
  static constexpr std::chrono::days lifetime{5 * 365};
  /// A saved authority that expires sooner than this is replaced.
  static constexpr std::chrono::days reserve{365};
  static constexpr std::chrono::days certificateLifetime{90};

  static Authority create(const Names& names, Time now);
  /// From what `save` gave. Empty if that is damaged, is for other names, or nears its end.
  static std::optional<Authority> restore(std::string_view saved, const Names& names, Time now);

  /// PEM, with the private key.
  [[nodiscard]] std::string save() const;
  /// What clients are to trust.
  [[nodiscard]] std::string rootPem() const;
  /// For a server. One thread at a time may call it.
  [[nodiscard]] Credential issue(const Names& names, Time now) const;

 private:
  Authority(std::string key, std::string issuer, std::string root)
      : key_(std::move(key)), issuer_(std::move(issuer)), root_(std::move(root)) {}

  // In DER.
  std::string key_;
  std::string issuer_;
  std::string root_;
  /// The same as OpenSSL's objects. They are slow to parse, so that waits for the first `issue`.
  mutable std::optional<Credential> loaded_;
};

}  // namespace batchite::emulator::tls
