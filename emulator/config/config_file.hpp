#pragma once

#include <filesystem>
#include <string_view>

#include <nlohmann/json_fwd.hpp>

// Both throw `std::invalid_argument` with one line naming the cause.

namespace batchite::emulator {

/// Its options, not yet checked. Their relative paths start at its own folder.
nlohmann::json readConfigFile(const std::filesystem::path& path);

/// The options in `json`, laid over those of the file that its key `config` names, if it has one.
nlohmann::json gatherOptions(std::string_view json);

}  // namespace batchite::emulator
