#pragma once

#include <string>
#include <string_view>

#include <fmt/format.h>

namespace batchite {

/// With its control characters escaped, so that it is one line and cannot drive a terminal.
inline std::string printable(std::string_view text) {
  std::string line;
  for (const char c : text) {
    const auto byte = static_cast<unsigned char>(c);
    if (byte >= 0x80 && byte < 0xa0 && line.ends_with('\xc2')) {
      // U+0080 to U+009F, among which terminals have a second way to start an escape sequence.
      line.pop_back();
      line += fmt::format("\\x{:02x}", byte);
    } else if (c == '\n') {
      line += "\\n";
    } else if (byte < 0x20 || byte == 0x7f) {
      line += fmt::format("\\x{:02x}", byte);
    } else {
      line += c;
    }
  }
  return line;
}

}  // namespace batchite
