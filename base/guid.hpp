#pragma once

#include <cstdint>
#include <string>
#include <string_view>

namespace batchite {

/// A version 4 GUID, in lower case, from random bits.
inline std::string formatGuid(std::uint64_t high, std::uint64_t low) {
  std::string text = "xxxxxxxx-xxxx-4xxx-xxxx-xxxxxxxxxxxx";
  const auto putHex = [&text](std::size_t start, std::size_t end, std::uint64_t bits) {
    constexpr std::string_view digits = "0123456789abcdef";
    for (; end > start; bits >>= 4U) text[--end] = digits[bits & 0xfU];
  };
  putHex(0, 8, high >> 32U);
  putHex(9, 13, high >> 16U);
  putHex(15, 18, high);
  putHex(19, 23, 0x8000U | (low >> 50U));
  putHex(24, 36, low);
  return text;
}

}  // namespace batchite
