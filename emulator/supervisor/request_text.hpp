#pragma once

#include <cstdlib>
#include <cstring>

namespace batchite::supervisor {

inline char* takeString(char*& text) {
  char* string = text;
  text += std::strlen(text) + 1;
  return string;
}

/// A list that ends in a null pointer. It is never freed, so only a short-lived process takes one.
inline char** takeList(char*& text) {
  const std::size_t count = std::strtoul(takeString(text), nullptr, 10);
  auto** strings = static_cast<char**>(std::calloc(count + 1, sizeof(char*)));
  if (strings == nullptr) std::abort();
  for (std::size_t index = 0; index < count; ++index) strings[index] = takeString(text);
  return strings;
}

}  // namespace batchite::supervisor
