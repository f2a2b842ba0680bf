#pragma once

#include <string>
#include <string_view>

#include <openssl/bn.h>
#include <openssl/ec.h>

#include "emulator/tls/openssl.hpp"

namespace batchite::emulator::tls {

struct KeyPair {
  std::string secret;  ///< 32 bytes, big-endian.
  std::string point;   ///< Uncompressed.
};

/// ECDSA with SHA-256 on the curve P-256 (FIPS 186-5), over OpenSSL's arithmetic. Its `EVP` calls
/// would first set up providers, encoders and a random generator, which takes longer than the rest
/// of the emulator's start.
class P256 {
 public:
  P256();

  KeyPair newKeys();
  /// The secret must not be zero.
  KeyPair keysOf(std::string_view secret);

  /// Returns the signature in DER. This does not run in constant time, so use it only with a key
  /// that is then thrown away.
  std::string sign(const KeyPair& keys, std::string_view message);
  bool verifies(std::string_view point, std::string_view message, std::string_view signature);

 private:
  using Number = Owned<BIGNUM, BN_clear_free>;
  using Point = Owned<EC_POINT, EC_POINT_clear_free>;

  Number randomScalar();
  KeyPair keysOf(const Number& secret);
  /// `ofBase` times the base point, plus `ofOther` times `other` if that is given.
  Point multiply(const BIGNUM* ofBase, const EC_POINT* other = nullptr,
                 const BIGNUM* ofOther = nullptr);

  // These are modulo the group's order.
  Number xOf(const Point& point);
  Number product(const BIGNUM* left, const BIGNUM* right);
  Number inverse(const BIGNUM* number);

  Owned<EC_GROUP, EC_GROUP_free> group_;
  const BIGNUM* order_;
  Owned<BN_CTX, BN_CTX_free> scratch_;
};

}  // namespace batchite::emulator::tls
