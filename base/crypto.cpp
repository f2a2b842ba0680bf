#include "base/crypto.hpp"

#include <span>
#include <stdexcept>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <openssl/core_names.h>
#include <openssl/crypto.h>
#include <openssl/evp.h>
#include <unistd.h>

namespace batchite {
namespace {

const unsigned char* unsignedBytes(std::string_view text) {
  return reinterpret_cast<const unsigned char*>(text.data());
}

std::string digestOf(std::string_view bytes, const EVP_MD* kind) {
  std::string digest(static_cast<std::size_t>(EVP_MD_get_size(kind)), '\0');
  if (EVP_Digest(bytes.data(), bytes.size(), reinterpret_cast<unsigned char*>(digest.data()),
                 nullptr, kind, nullptr) != 1) {
    throw std::runtime_error("OpenSSL could not compute a digest");
  }
  return digest;
}

}  // namespace

Hmac::Hmac(std::string_view key) : context_(nullptr, &EVP_MAC_CTX_free) {
  EVP_MAC* hmac = EVP_MAC_fetch(nullptr, OSSL_MAC_NAME_HMAC, nullptr);
  if (hmac != nullptr) context_.reset(EVP_MAC_CTX_new(hmac));
  EVP_MAC_free(hmac);
  std::string digest = OSSL_DIGEST_NAME_SHA2_256;
  const std::array parameters{
      OSSL_PARAM_construct_utf8_string(OSSL_MAC_PARAM_DIGEST, digest.data(), 0),
      OSSL_PARAM_construct_end()};
  if (!context_ ||
      EVP_MAC_init(context_.get(), unsignedBytes(key), key.size(), parameters.data()) != 1) {
    throw std::runtime_error("OpenSSL has no HMAC-SHA256");
  }
}

std::string_view Hmac::sign(std::string_view text) {
  std::size_t size = 0;
  // Without a key, `EVP_MAC_init` goes back to the state that the first key left.
  if (EVP_MAC_init(context_.get(), nullptr, 0, nullptr) != 1 ||
      EVP_MAC_update(context_.get(), unsignedBytes(text), text.size()) != 1 ||
      EVP_MAC_final(context_.get(), digest_.data(), &size, digest_.size()) != 1) {
    throw std::runtime_error("OpenSSL could not compute a signature");
  }
  return {reinterpret_cast<const char*>(digest_.data()), size};
}

std::string hmacSha256(std::string_view key, std::string_view text) {
  return std::string(Hmac(key).sign(text));
}

std::string sha256(std::string_view bytes) {
  return digestOf(bytes, EVP_sha256());
}

std::string sha1(std::string_view bytes) {
  return digestOf(bytes, EVP_sha1());
}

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
