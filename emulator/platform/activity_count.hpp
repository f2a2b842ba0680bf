#pragma once

#include <atomic>
#include <cstdint>
#include <memory>
#include <utility>

namespace batchite::emulator {

/// Counts the signs that others are at work on this machine: each request, and the end of each run
/// that could write the host's files. Copies share the count, and each remembers how far it has
/// looked, so each may be used on a thread of its own.
class ActivityCount {
 public:
  void add() const { ++*count_; }

  /// Whether there has been activity since this copy was last asked.
  bool hasGrown() {
    const std::uint64_t now = *count_;
    return std::exchange(seen_, now) != now;
  }

 private:
  std::shared_ptr<std::atomic<std::uint64_t>> count_ =
      std::make_shared<std::atomic<std::uint64_t>>();
  std::uint64_t seen_ = 0;
};

}  // namespace batchite::emulator
