#include "emulator/tls/p256.hpp"

#include <cstddef>

#include <openssl/obj_mac.h>

#include "base/crypto.hpp"

namespace batchite::emulator::tls {
namespace {

constexpr std::size_t scalarBytes = 32;

using BigNumber = Owned<BIGNUM, BN_clear_free>;
using Signature = Owned<ECDSA_SIG, ECDSA_SIG_free>;

BigNumber bigNumberOf(std::string_view bytes = "") {
  return BigNumber(checked(BN_bin2bn(bytesOf(bytes), static_cast<int>(bytes.size()), nullptr)));
}

}  // namespace

P256::P256()
    : group_(checked(EC_GROUP_new_by_curve_name(NID_X9_62_prime256v1))),
      order_(EC_GROUP_get0_order(group_.get())),
      scratch_(checked(BN_CTX_new())) {}

KeyPair P256::newKeys() {
  return keysOf(randomScalar());
}

KeyPair P256::keysOf(std::string_view secret) {
  return keysOf(bigNumberOf(secret));
}

KeyPair P256::keysOf(const Number& secret) {
  KeyPair keys{std::string(scalarBytes, '\0'), std::string(1 + 2 * scalarBytes, '\0')};
  checked(BN_bn2binpad(secret.get(), roomOf(keys.secret), scalarBytes) > 0);
  checked(EC_POINT_point2oct(group_.get(), multiply(secret.get()).get(),
                             POINT_CONVERSION_UNCOMPRESSED, roomOf(keys.point), keys.point.size(),
                             scratch_.get()));
  return keys;
}

std::string P256::sign(const KeyPair& keys, std::string_view message) {
  // s = (digest + r * secret) / nonce
  const Number nonce = randomScalar();
  Number r = xOf(multiply(nonce.get()));
  const Number sum = product(r.get(), bigNumberOf(keys.secret).get());
  checked(BN_add(sum.get(), sum.get(), bigNumberOf(sha256(message)).get()));
  Number s = product(sum.get(), inverse(nonce.get()).get());

  const Signature signature(checked(ECDSA_SIG_new()));
  checked(ECDSA_SIG_set0(signature.get(), r.release(), s.release()));
  std::string bytes(static_cast<std::size_t>(i2d_ECDSA_SIG(signature.get(), nullptr)), '\0');
  unsigned char* end = roomOf(bytes);
  checked(i2d_ECDSA_SIG(signature.get(), &end) > 0);
  return bytes;
}

bool P256::verifies(std::string_view point, std::string_view message, std::string_view signature) {
  const unsigned char* start = bytesOf(signature);
  const Signature read(d2i_ECDSA_SIG(nullptr, &start, static_cast<long>(signature.size())));
  const Point signer(checked(EC_POINT_new(group_.get())));
  const auto isScalar = [&](const BIGNUM* number) {
    return BN_is_zero(number) == 0 && BN_cmp(number, order_) < 0;
  };
  if (!read || !isScalar(ECDSA_SIG_get0_r(read.get())) || !isScalar(ECDSA_SIG_get0_s(read.get())) ||
      EC_POINT_oct2point(group_.get(), signer.get(), bytesOf(point), point.size(),
                         scratch_.get()) == 0) {
    ERR_clear_error();
    return false;
  }
  const BIGNUM* r = ECDSA_SIG_get0_r(read.get());
  const Number overS = inverse(ECDSA_SIG_get0_s(read.get()));
  const Point sum = multiply(product(bigNumberOf(sha256(message)).get(), overS.get()).get(),
                             signer.get(), product(r, overS.get()).get());
  return EC_POINT_is_at_infinity(group_.get(), sum.get()) == 0 && BN_cmp(xOf(sum).get(), r) == 0;
}

/// Uniform from 1 to just below the order.
P256::Number P256::randomScalar() {
  for (;;) {
    Number number = bigNumberOf(randomBytes(scalarBytes));
    BN_set_flags(number.get(), BN_FLG_CONSTTIME);
    if (BN_is_zero(number.get()) == 0 && BN_cmp(number.get(), order_) < 0) return number;
  }
}

P256::Point P256::multiply(const BIGNUM* ofBase, const EC_POINT* other, const BIGNUM* ofOther) {
  Point result(checked(EC_POINT_new(group_.get())));
  checked(EC_POINT_mul(group_.get(), result.get(), ofBase, other, ofOther, scratch_.get()));
  return result;
}

P256::Number P256::xOf(const Point& point) {
  Number x = bigNumberOf();
  checked(
      EC_POINT_get_affine_coordinates(group_.get(), point.get(), x.get(), nullptr, scratch_.get()));
  checked(BN_nnmod(x.get(), x.get(), order_, scratch_.get()));
  return x;
}

P256::Number P256::product(const BIGNUM* left, const BIGNUM* right) {
  Number result = bigNumberOf();
  checked(BN_mod_mul(result.get(), left, right, order_, scratch_.get()));
  return result;
}

P256::Number P256::inverse(const BIGNUM* number) {
  return Number(checked(BN_mod_inverse(nullptr, number, order_, scratch_.get())));
}

}  // namespace batchite::emulator::tls
