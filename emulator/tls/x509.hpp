#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/time.hpp"
#include "emulator/tls/p256.hpp"

// The DER of the emulator's own certificates (RFC 5280) and keys (RFC 5915), all on P-256.
// OpenSSL's `X509` would set up every key format that it knows, to put one key in a certificate.

namespace batchite::emulator::tls {

/// Host names and IP addresses. The caller has checked their syntax.
using Names = std::vector<std::string>;

enum class Role : std::uint8_t { root, issuer, server };

/// The parts of a certificate. They point into its bytes.
struct CertificateParts {
  std::string_view signedBytes;
  std::string_view validity;
  std::string_view subject;
  std::string_view point;
  std::string_view extensions;
  std::string_view signature;

  /// Empty unless it is a signed sequence like those of `makeCertificate`. The fields are not
  /// checked.
  static std::optional<CertificateParts> of(std::string_view certificate);

  [[nodiscard]] bool isValidAt(Time time) const;
  /// Whether its name constraints allow just these, in this order.
  [[nodiscard]] bool isLimitedTo(const Names& names) const;
};

struct CertificateOrder {
  Role role;
  /// A server's own names. For a root or an issuer, the names that it may issue certificates for.
  const Names& names;
  std::string_view point;
  Time start;
  Time end;
  /// The signer's own certificate. A root has none.
  std::optional<CertificateParts> signer;
  std::function<std::string(std::string_view)> sign;
};

std::string makeCertificate(const CertificateOrder& order);

/// PKCS #8.
std::string encodePrivateKey(const KeyPair& keys);
/// The secret in a key from `encodePrivateKey`. For other input the result is safe but meaningless.
std::string_view secretIn(std::string_view privateKey);

}  // namespace batchite::emulator::tls
