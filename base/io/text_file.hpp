#pragma once

#include <filesystem>
#include <optional>
#include <string>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

// Reads the files that users write.

namespace batchite {

// These two throw what `readSmallFile` throws, or `std::invalid_argument`. Neither names the path.
/// Takes what `decodeText` takes.
std::string readTextFile(const std::filesystem::path& path);
/// Takes what `decodeText` and `parseStrictJson` take.
nlohmann::json readJsonFile(const std::filesystem::path& path);

/// As UTF-8, with no byte order mark. Empty unless `bytes` are UTF-8, or UTF-16 with such a mark.
std::optional<std::string> decodeText(std::string bytes);

/// Without a byte order mark, and with every line ended by LF alone. Other bytes stay as they are.
std::string withPlainLines(std::string_view saved);

}  // namespace batchite
