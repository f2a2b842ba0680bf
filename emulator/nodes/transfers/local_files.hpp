#pragma once

#include <stop_token>
#include <string>
#include <string_view>

#include "emulator/nodes/disks/disk.hpp"
#include "emulator/nodes/disks/layout.hpp"
#include "emulator/nodes/transfers/transfer_context.hpp"

// Making the files that transfers write. All of these throw `std::runtime_error`.

namespace batchite::emulator {

/// Opens a folder of a disk so that no path can lead out of it. A run is stopped before its
/// directory is replaced. So if `stop` has not been requested once the folder is open, it is that
/// run's own.
Disk openConfined(const std::string& diskPath, const std::string& path,
                  const std::stop_token& stop);

/// Throws unless the run still sees its node's files. Once a machine has ended, the same paths show
/// what its mounts had hidden.
void requireNodeFiles(const TransferContext& context, scheduler::TransferFault fault);

/// The names along a path that a client, a server or an archive gave. Refuses `..`.
PathNames confinedPath(const std::string& path);
/// Makes the folders above the entry.
DiskEntry placeEntry(const Disk& folder, const PathNames& path);
/// The same for an absolute path, as the run knows it, if the run's node may be written there.
DiskEntry placeAnywhere(const TransferContext& context, const std::string& path);
/// Replaces a file or a link of that name.
Descriptor createFile(const DiskEntry& entry, unsigned mode);
void appendToFile(const Descriptor& file, std::string_view name, std::string_view bytes);

}  // namespace batchite::emulator
