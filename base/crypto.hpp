#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <string>
#include <string_view>

// Keys and digests are raw bytes.

namespace batchite {

/// HMAC-SHA256 with one key, for one thread at a time. Setting a key up costs more than signing.
class Hmac {
 public:
  explicit Hmac(std::string_view key);

  /// The result lasts until the next call.
  std::string_view sign(std::string_view text);

 private:
  struct State;

  std::shared_ptr<const State> state_;
  std::array<unsigned char, 32> digest_{};
};

std::string hmacSha256(std::string_view key, std::string_view text);
std::string sha256(std::string_view bytes);
/// Only for file formats that demand it.
std::string sha1(std::string_view bytes);

/// Takes as long whichever byte differs.
bool equalInConstantTime(std::string_view left, std::string_view right);

/// Up to 256 bytes from the system's random source. Throws `std::runtime_error` if it gives none.
std::string randomBytes(std::size_t count);

/// Two lower-case digits for each byte.
std::string encodeHex(std::string_view bytes);

}  // namespace batchite
