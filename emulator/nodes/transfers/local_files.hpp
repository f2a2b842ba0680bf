#pragma once

#include <stop_token>
#include <string>
#include <string_view>

#include "emulator/nodes/disks/disk.hpp"
#include "emulator/nodes/disks/layout.hpp"

// Making the files that transfers write. All of these throw `std::runtime_error`.

namespace batchite::emulator {

/// A folder that no name can lead out of. A run is stopped before its directory is replaced, so
/// unless `stop` is requested by the time that it is open, the folder is that run's own.
Disk openConfined(const std::string& path, const std::stop_token& stop);

/// The names along a path that a client, a server or an archive gave. Refuses `..`.
PathNames confinedPath(const std::string& path);
/// Makes the folders above the entry.
DiskEntry placeEntry(const Disk& folder, const PathNames& path);
/// Replaces a file or a link of that name.
Descriptor createFile(const DiskEntry& entry, unsigned mode);
void appendToFile(const Descriptor& file, std::string_view name, std::string_view bytes);

}  // namespace batchite::emulator
