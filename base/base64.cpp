#include "base/base64.hpp"

#include <openssl/evp.h>

#include "base/quick_text.hpp"

namespace batchite {

std::string encodeBase64(std::string_view bytes) {
  std::string text((bytes.size() + 2) / 3 * 4, '\0');
  EVP_EncodeBlock(reinterpret_cast<unsigned char*>(text.data()),
                  reinterpret_cast<const unsigned char*>(bytes.data()),
                  static_cast<int>(bytes.size()));
  return text;
}

std::optional<std::string> decodeBase64(std::string_view text) {
  // OpenSSL would skip white space, and take `=` anywhere for a zero.
  const std::string_view digits = text.substr(0, text.find_last_not_of('=') + 1);
  const std::size_t padding = text.size() - digits.size();
  const auto isForeign = [](unsigned char byte) {
    return byte <= ' ' || byte == '=' || byte == '-';
  };
  if (digits.empty() || padding > 2 || anyByte(digits, isForeign)) return std::nullopt;
  std::string bytes((text.size() + 3) / 4 * 3, '\0');
  const int size = EVP_DecodeBlock(reinterpret_cast<unsigned char*>(bytes.data()),
                                   reinterpret_cast<const unsigned char*>(text.data()),
                                   static_cast<int>(text.size()));
  if (size <= 0) return std::nullopt;
  bytes.resize(static_cast<std::size_t>(size) - padding);
  return bytes;
}

}  // namespace batchite
