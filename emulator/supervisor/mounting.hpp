#pragma once

#include <array>
#include <cstddef>

#include <sys/types.h>

namespace batchite::supervisor {

/// What mount steps leave for the machine to look after, as descriptors.
struct Mounted {
  /// The kernel's overlays cache lookups, even of missing files. This clears that cache.
  void refreshOverlays() const;
  /// Records what the in-memory file systems hold now, so that tasks' later files can be told
  /// apart.
  void noteMemory();
  [[nodiscard]] bool hasFilesInMemory() const;

  std::array<int, 64> overlays{};
  std::size_t overlayCount = 0;
  struct Memory {
    int root = 0;
    std::size_t freeFiles = 0;
  };
  std::array<Memory, 8> memories{};
  std::size_t memoryCount = 0;
  pid_t fuseServer = 0;
};

/// Carries out `count` mount steps. Returns how many it got through; if fewer, `errno` is set.
std::size_t mountAll(char* text, std::size_t count, Mounted& mounted);

}  // namespace batchite::supervisor
