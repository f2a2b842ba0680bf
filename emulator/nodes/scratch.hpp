#pragma once

#include <cstdint>
#include <optional>
#include <string>

#include "emulator/nodes/disk.hpp"
#include "emulator/nodes/work_queue.hpp"

namespace batchite::emulator {

/// The private temporary folder that holds the disks. It is made at first use, and removed by the
/// destructor. For one thread.
class Scratch {
 public:
  ~Scratch();

  const std::string& path();

  /// A new disk gets its standard folders.
  Disk disk(const std::string& name);
  [[nodiscard]] bool hasDisk(const std::string& name) const;
  void discardDisk(const std::string& name);

  /// Moves an entry out of sight at once, and deletes it on another thread.
  void discard(const Descriptor& folder, const std::string& name);

 private:
  const Descriptor& root();

  std::string path_;
  Descriptor root_;
  std::uint64_t discarded_ = 0;
  std::optional<WorkQueue> deletions_{std::in_place};
};

}  // namespace batchite::emulator
