#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/platform/launch.hpp"

namespace batchite::emulator {

/// For `cmd /c X`, the words that run X by `sh -c` with each `%NAME%` standing for its value.
/// Nothing for any other command line.
std::optional<std::vector<std::string>> shimCmd(std::string_view commandLine,
                                                const Environment& variables);

}  // namespace batchite::emulator
