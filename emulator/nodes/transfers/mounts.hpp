#pragma once

#include <string>

#include "emulator/config/storage_options.hpp"
#include "scheduler/transfers.hpp"

namespace batchite::emulator {

/// The folder that stands for a file system: the one in the options or, failing that, one beside
/// the disks that all nodes share.
std::string mountedFolder(const StorageOptions& options, const scheduler::Mount& mount,
                          const std::string& diskPath);

/// Gives that folder its place under `fsmounts`: a link to it, or an empty folder on which a
/// machine mounts it. Throws `TransferError`.
void attachMount(const StorageOptions& options, const scheduler::Mount& mount,
                 const std::string& diskPath, bool asLink);

}  // namespace batchite::emulator
