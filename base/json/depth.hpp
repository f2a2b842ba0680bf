#pragma once

#include <cstddef>
#include <string_view>

namespace batchite {

inline constexpr int maxBodyDepth = 64;

/// Checked on the text, before a tree is built that is too deep to copy or print. The parser's own
/// callback could do it, but takes quadratic time over a long array of objects.
inline bool isTooDeep(std::string_view json) {
  int depth = 0;
  bool quoted = false;
  for (std::size_t index = 0; index < json.size() && depth <= maxBodyDepth; ++index) {
    const char c = json[index];
    if (c == '\\') ++index;
    if (c == '"') quoted = !quoted;
    if (!quoted && (c == '[' || c == '{')) ++depth;
    if (!quoted && (c == ']' || c == '}')) --depth;
  }
  return depth > maxBodyDepth;
}

}  // namespace batchite
