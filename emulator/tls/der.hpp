#pragma once

#include <cstddef>
#include <cstdint>
#include <initializer_list>
#include <string>
#include <string_view>

#include "base/quick_text.hpp"

// As much of DER (X.690) as a certificate needs. An element is a tag, a length and its content.

namespace batchite::emulator::tls::der {

enum class Tag : std::uint8_t {
  boolean = 0x01,
  integer = 0x02,
  bitString = 0x03,
  octetString = 0x04,
  objectId = 0x06,
  utf8String = 0x0c,
  utcTime = 0x17,
  generalizedTime = 0x18,
  sequence = 0x30,
  set = 0x31,
};

/// The context-specific tag `[number]`, for a primitive value.
constexpr Tag plainField(unsigned number) {
  return static_cast<Tag>(0x80U | number);
}
/// The same for a constructed value, which holds other elements.
constexpr Tag nestedField(unsigned number) {
  return static_cast<Tag>(0xa0U | number);
}

inline std::string element(Tag tag, std::string_view content) {
  std::string length;
  for (std::size_t rest = content.size(); rest > 0; rest >>= 8U) {
    length.insert(length.begin(), static_cast<char>(rest));
  }
  const bool isShort = content.size() < 0x80;
  const std::string head{static_cast<char>(tag),
                         static_cast<char>(isShort ? content.size() : 0x80U | length.size())};
  return concatenate({head, isShort ? std::string_view() : length, content});
}

inline std::string sequence(std::initializer_list<std::string_view> elements) {
  return element(Tag::sequence, concatenate(elements));
}

/// The last `unusedBits` bits of `bytes` are padding.
inline std::string bitString(std::string_view bytes, char unusedBits = 0) {
  return element(Tag::bitString, concatenate({{&unusedBits, 1}, bytes}));
}

struct Element {
  std::string_view whole;
  std::string_view content;
};

/// Takes the first element, of any tag, off `bytes`. It is empty if they do not hold a whole one.
inline Element take(std::string_view& bytes) {
  if (bytes.size() < 2) return {};
  const auto first = static_cast<unsigned char>(bytes[1]);
  const std::size_t headSize = first < 0x80 ? 2 : 2 + (first & 0x7fU);
  std::size_t length = first < 0x80 ? first : 0;
  for (const char byte : bytes.substr(2, headSize - 2)) {
    length = (length << 8U) | static_cast<unsigned char>(byte);
  }
  if (headSize > bytes.size() || length > bytes.size() - headSize) return {};
  const std::string_view whole = bytes.substr(0, headSize + length);
  bytes.remove_prefix(whole.size());
  return {whole, whole.substr(headSize)};
}

}  // namespace batchite::emulator::tls::der
