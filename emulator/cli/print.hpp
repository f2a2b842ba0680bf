#pragma once

#include <cstdio>
#include <string_view>

#include "base/printable.hpp"

namespace batchite::cli {

/// Writes to standard output at once.
inline void printNow(std::string_view text) {
  std::fwrite(text.data(), 1, text.size(), stdout);
  std::fflush(stdout);
}

/// Writes `batchite: message` to standard error, as one line whatever the message holds.
inline void complain(std::string_view message) {
  std::fprintf(stderr, "batchite: %s\n", printable(message).c_str());
}

}  // namespace batchite::cli
