#pragma once

#include <cstdint>
#include <vector>

#include "emulator/platform/event_loop.hpp"
#include "emulator/platform/log.hpp"
#include "scheduler/account.hpp"

namespace batchite::emulator {

/// Decides when the `skip` clock jumps: when clients are quiet, and while it does some good.
class Skipper {
 public:
  void noteWrite();
  void noteChange() { worthLooking_ = true; }

  /// When to call `jump` next.
  [[nodiscard]] RealTime nextLook() const;
  /// How far the clock should jump now, which is mostly not at all.
  Duration jump(const std::vector<const scheduler::Account*>& accounts, Log& log);

 private:
  RealTime quietFrom_;
  bool worthLooking_ = false;
  bool gaveUp_ = false;
  Duration fruitless_{};
  std::uint64_t tasksStarted_ = 0;
};

}  // namespace batchite::emulator
