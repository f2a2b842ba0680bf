#pragma once

#include <cstdint>
#include <stop_token>
#include <string>

#include "emulator/nodes/disks/disk.hpp"

namespace batchite::emulator {

/// For a zip file, and for all that comes out of it.
inline constexpr std::int64_t maxPackageBytes = std::int64_t{4} << 30U;
inline constexpr int maxPackageEntries = 200'000;

/// Puts the content of the zip file or the folder at `source` into `target`. Throws
/// `std::runtime_error`, and may then have done a part.
void unpackPackage(const std::string& source, const Disk& target, const std::stop_token& stop);

}  // namespace batchite::emulator
