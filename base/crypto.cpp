#include "base/crypto.hpp"

#include <span>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/crypto.h>
#include <openssl/sha.h>
#include <unistd.h>

// These digest calls are deprecated, but their replacements go through OpenSSL's providers. Setting
// those up takes longer than the rest of the emulator's start, and each signature would allocate.
#pragma GCC diagnostic push
#pragma GCC diagnostic ignored "-Wdeprecated-declarations"

namespace batchite {
namespace {

const unsigned char* unsignedBytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

SHA256_CTX sha256After(std::string_view bytes) {
  SHA256_CTX state;
  SHA256_Init(&state);
  SHA256_Update(&state, bytes.data(), bytes.size());
  return state;
}

}  // namespace

/// The two digests of RFC 2104, each after it has hashed its padded key.
struct Hmac::State {
  SHA256_CTX inner;
  SHA256_CTX outer;
};

Hmac::Hmac(std::string_view key) {
  const auto padded = [shortKey =
                           key.size() > SHA256_CBLOCK ? sha256(key) : std::string(key)](char pad) {
    std::string block = shortKey;
    block.resize(SHA256_CBLOCK);
    for (char& byte : block) byte = static_cast<char>(byte ^ pad);
    return sha256After(block);
  };
  state_ = std::make_shared<const State>(State{padded('\x36'), padded('\x5c')});
}

std::string_view Hmac::sign(std::string_view text) {
  State state = *state_;
  SHA256_Update(&state.inner, text.data(), text.size());
  SHA256_Final(digest_.data(), &state.inner);
  SHA256_Update(&state.outer, digest_.data(), digest_.size());
  SHA256_Final(digest_.data(), &state.outer);
  return {reinterpret_cast<const char*>(digest_.data()), digest_.size()};
}

std::string hmacSha256(std::string_view key, std::string_view text) {
  return std::string(Hmac(key).sign(text));
}

std::string sha256(std::string_view bytes) {
  std::string digest(SHA256_DIGEST_LENGTH, '\0');
  SHA256_CTX state = sha256After(bytes);
  SHA256_Final(reinterpret_cast<unsigned char*>(digest.data()), &state);
  return digest;
}

std::string sha1(std::string_view bytes) {
  std::string digest(SHA_DIGEST_LENGTH, '\0');
  SHA_CTX state;
  SHA1_Init(&state);
  SHA1_Update(&state, bytes.data(), bytes.size());
  SHA1_Final(reinterpret_cast<unsigned char*>(digest.data()), &state);
  return digest;
}

#pragma GCC diagnostic pop

bool equalInConstantTime(std::string_view left, std::string_view right) {
  return left.size() == right.size() && CRYPTO_memcmp(left.data(), right.data(), left.size()) == 0;
}

std::string randomBytes(std::size_t count) {
  std::string bytes(count, '\0');
  // Not from OpenSSL, whose generator takes milliseconds to set up.
  if (::getentropy(bytes.data(), count) != 0) {
    throw std::runtime_error("the system's random source gave nothing");
  }
  return bytes;
}

std::string encodeHex(std::string_view bytes) {
  return fmt::format("{:02x}", fmt::join(std::span(unsignedBytes(bytes), bytes.size()), ""));
}

}  // namespace batchite
