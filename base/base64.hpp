#pragma once

#include <optional>
#include <string>
#include <string_view>

namespace batchite {

std::string encodeBase64(std::string_view bytes);
/// Empty unless `text` is padded base64 and nothing else.
std::optional<std::string> decodeBase64(std::string_view text);

}  // namespace batchite
