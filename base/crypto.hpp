#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

struct evp_mac_ctx_st;

// Keys and digests are raw bytes. Each function throws `std::runtime_error` if the system fails it.

namespace batchite {

/// HMAC-SHA256 with one key, for one thread at a time. Setting a key up costs more than signing.
class Hmac {
 public:
  explicit Hmac(std::string_view key);

  /// The result lasts until the next call.
  std::string_view sign(std::string_view text);

 private:
  std::unique_ptr<evp_mac_ctx_st, void (*)(evp_mac_ctx_st*)> context_;
  std::array<unsigned char, 32> digest_{};
};

std::string hmacSha256(std::string_view key, std::string_view text);
std::string sha256(std::string_view bytes);
/// Only for file formats that demand it.
std::string sha1(std::string_view bytes);

/// Takes as long whichever byte differs.
bool equalInConstantTime(std::string_view left, std::string_view right);

/// Up to 256 bytes from the system's random source.
std::string randomBytes(std::size_t count);

/// Two lower-case digits for each byte.
std::string encodeHex(std::string_view bytes);

}  // namespace batchite
