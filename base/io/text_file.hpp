#pragma once

#include <filesystem>
#include <optional>
#include <string>

#include <nlohmann/json_fwd.hpp>

// Reads the files that users write.

namespace batchite {

/// Takes what `decodeText` and `parseStrictJson` take. What it throws does not name the path.
nlohmann::json readJsonFile(const std::filesystem::path& path);

/// As UTF-8, with no byte order mark. Empty unless `bytes` are UTF-8, or UTF-16 with such a mark.
std::optional<std::string> decodeText(std::string bytes);

}  // namespace batchite
