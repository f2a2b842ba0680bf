#pragma once

#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "emulator/config/options.hpp"

// The files of a name guard, which `supervisor/names/guard.hpp` describes.

namespace batchite::emulator {

/// Names the guard's `hosts`, among the variables of clients and of tasks.
inline constexpr const char* hostsFileVariable = "BATCHITE_HOSTS_FILE";
inline constexpr const char* libraryPathVariable = "LD_LIBRARY_PATH";

/// A command may switch to another user, who must still be able to read the file to look names up.
void writeForAllToRead(const std::filesystem::path& path, std::string_view bytes);

/// Writes the guard's files if they are missing, and returns the path of its `hosts`. Throws
/// `std::system_error`.
std::filesystem::path writeNameGuard(const std::filesystem::path& folder, const Options& options);

/// `hosts`, with batchite's lines from `guardHosts` in place of any that it had.
std::string withGuardedHosts(std::string_view hosts, std::string_view guardHosts);
/// An `nsswitch.conf` that asks the guard's module first, and then the hosts file.
std::string withGuardFirst(std::string_view switches);
/// The names that such a file gives one by one.
std::vector<std::string> namesGuardedBy(std::string_view guardHosts);
/// A library path by which glibc finds the module.
std::string withResolverFolder(std::string_view libraryPath, const std::string& folder);

}  // namespace batchite::emulator
