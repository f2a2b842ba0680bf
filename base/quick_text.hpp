#pragma once

#include <algorithm>
#include <cstddef>
#include <initializer_list>
#include <string>
#include <string_view>

namespace batchite {

// For text that every request passes through.

/// `std::any_of` over bytes, in blocks that the compiler can test whole.
template <class Test>
bool anyByte(std::string_view text, Test test) {
  constexpr std::size_t block = 16;
  if (text.size() < block) {
    return std::ranges::any_of(text, [&](unsigned char byte) { return test(byte); });
  }
  for (std::size_t start = 0; start < text.size(); start += block) {
    const std::string_view bytes = text.substr(std::min(start, text.size() - block));
    unsigned char found = 0;
    for (std::size_t index = 0; index < block; ++index) {
      found |= static_cast<unsigned char>(test(static_cast<unsigned char>(bytes[index])));
    }
    if (found != 0) return true;
  }
  return false;
}

/// With one allocation, where a chain of `+` may need one for each part.
inline std::string concatenate(std::initializer_list<std::string_view> parts) {
  std::size_t size = 0;
  for (const std::string_view part : parts) size += part.size();
  std::string text(size, '\0');
  char* end = text.data();
  for (const std::string_view part : parts) end += part.copy(end, part.size());
  return text;
}

}  // namespace batchite
