#pragma once

#include <array>
#include <cstddef>

#include <sys/types.h>

namespace batchite::supervisor {

/// What mount steps leave for the machine to look after, as descriptors.
struct Mounted {
  /// The kernel's overlays remember even that a file below them was missing. This has them forget.
  void refreshOverlays() const;
  /// What the file systems in memory hold now is the machine's own, and no task's.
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
