#pragma once

#include <string>
#include <vector>

#include "api/ports/node_files.hpp"
#include "emulator/nodes/disks/scratch.hpp"

// A node's two folders, to and from a snapshot. No link is followed. Failures throw
// `std::runtime_error`.

namespace batchite::emulator {

/// The name of the disk that this folder belongs to. The folder is the disk itself, or its
/// machine's folder.
std::string diskOwning(std::string folder);

void saveDisk(Scratch& scratch, const std::string& disk, const api::SavedFileSink& sink);

class DiskRestorer {
 public:
  explicit DiskRestorer(Scratch& scratch) : scratch_(scratch) {}

  /// In the order of `saveDisk`.
  void add(api::SavedFile file);
  void finish() { leaveFolders(0); }

 private:
  struct OpenFolder {
    Descriptor descriptor;
    api::SavedFile saved;
  };

  /// A folder gets its mode only once it is full, since that may forbid writing.
  void leaveFolders(std::size_t keep);

  Scratch& scratch_;
  std::vector<OpenFolder> folders_;  ///< From the root down to the last entry.
};

}  // namespace batchite::emulator
