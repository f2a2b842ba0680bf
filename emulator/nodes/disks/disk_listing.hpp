#pragma once

#include <deque>
#include <memory>
#include <string>
#include <vector>

#include <sys/stat.h>

#include "api/ports/node_files.hpp"
#include "emulator/nodes/disks/disk.hpp"

namespace batchite::emulator {

/// Lists real folders. A folder can only be read whole and unsorted, so the sorted names of the
/// last few big ones are kept for the pages that follow.
class DiskLister {
 public:
  using Names = std::shared_ptr<const std::vector<std::string>>;

  std::vector<api::FileInfo> list(const Disk& disk, const std::string& directory,
                                  const api::FileListing& listing);

  /// Reads the folder, unless the listing is `resumed` and the folder has not changed.
  Names sortedNames(const Descriptor& folder, bool resumed);

 private:
  struct BigFolder {
    ino_t inode;
    timespec changed;
    Names names;
  };

  std::deque<BigFolder> bigFolders_;  ///< The newest first.
};

}  // namespace batchite::emulator
