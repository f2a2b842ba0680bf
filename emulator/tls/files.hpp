#pragma once

#include <filesystem>
#include <string_view>

#include <fmt/core.h>

#include "base/crypto.hpp"
#include "base/io/whole_file.hpp"

namespace batchite::emulator::tls {

/// Writes `folder/STEM-DIGEST.EXTENSION`. Such a file never changes, so emulators and shells can
/// share a folder. Throws `std::system_error`.
inline std::filesystem::path writeByContent(const std::filesystem::path& folder,
                                            std::string_view stem, std::string_view extension,
                                            std::string_view bytes) {
  auto path =
      folder / fmt::format("{}-{}.{}", stem, encodeHex(sha256(bytes).substr(0, 8)), extension);
  if (readIfPossible(path) != bytes) writePrivately(path, bytes);
  return path;
}

}  // namespace batchite::emulator::tls
