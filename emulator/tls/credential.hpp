#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"
#include "emulator/tls/openssl.hpp"

namespace batchite::emulator::tls {

/// A private key, its certificate, and after that the certificates of its issuers.
struct Credential {
  Key key;
  std::vector<Certificate> chain;

  /// Both texts are PEM, and may be the same. Throws `std::invalid_argument`, naming the cause.
  static Credential read(std::string_view certificates, std::string_view key);

  [[nodiscard]] X509* certificate() const { return chain.front().get(); }
  [[nodiscard]] bool isValidAt(Time time) const;
  /// `host` is a name or an address.
  [[nodiscard]] bool isFor(const std::string& host) const;

  [[nodiscard]] std::string chainPem() const;
};

}  // namespace batchite::emulator::tls
