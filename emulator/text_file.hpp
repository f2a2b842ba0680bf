#pragma once

#include <cstdio>
#include <filesystem>
#include <memory>
#include <optional>
#include <string>

#include <nlohmann/json_fwd.hpp>

// Reads the files that users write.

namespace batchite::emulator {

struct FileCloser {
  void operator()(std::FILE* file) const { std::fclose(file); }
};
using OpenFile = std::unique_ptr<std::FILE, FileCloser>;

// These refuse more than 16 MiB. What they throw gives the cause, without the path.

std::string readToEnd(std::FILE* file);
std::string readSmallFile(const std::filesystem::path& path);
/// Takes what `decodeText` and `parseStrictJson` take.
nlohmann::json readJsonFile(const std::filesystem::path& path);

/// As UTF-8, with no byte order mark. Empty unless `bytes` are UTF-8, or UTF-16 with such a mark.
std::optional<std::string> decodeText(std::string bytes);

}  // namespace batchite::emulator
