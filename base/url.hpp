#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"

namespace batchite {

/// A request's path and query, taken apart.
struct Target {
  std::string encodedPath;
  std::vector<std::string> segments;  ///< Split first, then decoded: one may hold a slash.
  NameValues query;                   ///< Decoded, with `+` as a space, in the order sent.
};

/// Empty if `text` is not a path with an optional query.
std::optional<Target> parseTarget(std::string_view text);

/// Reads `a=1&b=2`. Empty if an escape is broken.
std::optional<NameValues> parseQuery(std::string_view text);

/// Escapes all but letters, digits, `-._~` and the characters in `keep`, which must not hold `%`.
std::string percentEncode(std::string_view text, const char* keep = "");

}  // namespace batchite
