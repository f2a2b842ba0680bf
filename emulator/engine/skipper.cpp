#include "emulator/engine/skipper.hpp"

#include <algorithm>
#include <utility>

#include <fmt/format.h>

#include "scheduler/skipping.hpp"

namespace batchite::emulator {
namespace {

// Long enough for a client to send its next write, so that a job's tasks arrive together.
constexpr auto quietPeriod = std::chrono::milliseconds(250);
constexpr auto maxFruitlessJumps = std::chrono::hours(1);

/// The accounts share the clock, so each can forbid a jump that another would like.
std::optional<scheduler::CapacityWait> earliestWait(
    const std::vector<const scheduler::Account*>& accounts) {
  std::optional<scheduler::CapacityWait> earliest;
  for (const scheduler::Account* account : accounts) {
    auto wait = scheduler::nextCapacityWait(*account);
    if (wait && (!earliest || wait->until < earliest->until)) earliest = std::move(wait);
  }
  const auto forbids = [&](const scheduler::Account* account) {
    return account->realRuns > 0 || account->timeline.nextDeadline() <= earliest->until;
  };
  return earliest && std::ranges::none_of(accounts, forbids) ? earliest : std::nullopt;
}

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

Duration Skipper::jump(const std::vector<const scheduler::Account*>& accounts, Log& log) {
  if (std::chrono::steady_clock::now() < nextLook()) return {};
  const auto wait = earliestWait(accounts);
  worthLooking_ = wait.has_value();
  if (!wait) return {};
  const Time now = accounts.front()->now();
  std::uint64_t started = 0;
  for (const scheduler::Account* account : accounts) started += account->tasksStarted;
  if (std::exchange(tasksStarted_, started) != started) fruitless_ = {};
  if (fruitless_ >= maxFruitlessJumps) {
    gaveUp_ = true;
    log.write(LogLevel::warning, now,
              fmt::format("the clock stops skipping until the next write: after an hour of jumps "
                          "for pool {}, {} still",
                          wait->poolId, wait->cause));
    return {};
  }
  const Duration by = wait->until - now;
  fruitless_ += by;
  log.write(LogLevel::info, now,
            fmt::format("clock skips {} for pool {}: {}",
                        formatDuration(std::chrono::round<std::chrono::seconds>(by)), wait->poolId,
                        wait->cause));
  return by;
}

}  // namespace batchite::emulator
