#pragma once

#include <functional>
#include <string>
#include <string_view>

#include "emulator/platform/file_view.hpp"

namespace batchite::emulator {

bool hasWildcards(std::string_view pattern);

/// Visits, by name, the regular files that an output file's pattern matches. A relative pattern
/// starts at `base`. `name` is a file's path below the pattern's folders that have no wildcard.
void forEachMatch(
    const FileView& files, const std::string& base, std::string_view pattern,
    const std::function<void(const std::string& path, const std::string& name)>& visit);

}  // namespace batchite::emulator
