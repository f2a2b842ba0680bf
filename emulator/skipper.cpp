#include "emulator/skipper.hpp"

#include <utility>

#include <fmt/format.h>

#include "scheduler/skipping.hpp"

namespace batchite::emulator {
namespace {

// Long enough for a client to send its next write, so that a job's tasks arrive together.
constexpr auto quietPeriod = std::chrono::milliseconds(250);
constexpr auto maxFruitlessJumps = std::chrono::hours(1);

}  // namespace

void Skipper::noteWrite() {
  quietFrom_ = std::chrono::steady_clock::now() + quietPeriod;
  worthLooking_ = true;
  gaveUp_ = false;
  fruitless_ = {};
}

RealTime Skipper::nextLook() const {
  return worthLooking_ && !gaveUp_ ? quietFrom_ : RealTime::max();
}

Duration Skipper::jump(const scheduler::Account& account, Log& log) {
  if (std::chrono::steady_clock::now() < nextLook()) return {};
  const auto wait = scheduler::nextCapacityWait(account);
  worthLooking_ = wait.has_value();
  if (!wait) return {};
  if (std::exchange(tasksStarted_, account.tasksStarted) != account.tasksStarted) fruitless_ = {};
  if (fruitless_ >= maxFruitlessJumps) {
    gaveUp_ = true;
    log.write(LogLevel::warning, account.now(),
              fmt::format("the clock stops skipping until the next write: after an hour of jumps "
                          "for pool {}, {} still",
                          wait->poolId, wait->cause));
    return {};
  }
  const Duration by = wait->until - account.now();
  fruitless_ += by;
  log.write(LogLevel::info, account.now(),
            fmt::format("clock skips {} for pool {}: {}",
                        formatDuration(std::chrono::round<std::chrono::seconds>(by)), wait->poolId,
                        wait->cause));
  return by;
}

}  // namespace batchite::emulator
