#pragma once

#include <functional>
#include <string>

#include <nlohmann/json.hpp>

// For flags whose values go on as members of a JSON object. Only that object's reader judges them.

namespace batchite::cli {

using StoreText = std::function<void(const std::string&)>;

inline StoreText storeText(nlohmann::json& object, const std::string& key) {
  return [&object, key](const std::string& text) { object[key] = text; };
}

/// Text that is no number stays text, for the reader to refuse.
inline StoreText storeNumber(nlohmann::json& object, const std::string& key) {
  return [&object, key](const std::string& text) {
    const auto number = nlohmann::json::parse(text, nullptr, /*allow_exceptions=*/false);
    object[key] = number.is_number() ? number : nlohmann::json(text);
  };
}

/// Bytes that are not UTF-8, which a flag may hold, become U+FFFD.
inline std::string jsonText(const nlohmann::json& object) {
  return object.dump(-1, ' ', false, nlohmann::json::error_handler_t::replace);
}

}  // namespace batchite::cli
