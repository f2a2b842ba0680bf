#pragma once

#include <atomic>
#include <chrono>
#include <condition_variable>
#include <cstdint>
#include <functional>
#include <map>
#include <mutex>
#include <optional>
#include <span>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "emulator/nodes/mounts/blob_mirror.hpp"
#include "scheduler/effects.hpp"

namespace batchite::emulator {

/// A mirror, and the runs on all nodes that use its folder. Any thread may use it.
class SharedMount {
 public:
  struct User {
    scheduler::RunId run = 0;
    std::stop_token ended;  ///< Requested once the run is over, or killed.
    bool stays = true;      ///< False for a run with no command.
    /// With the run's access as it is by now. Throws `TransferError` if that has expired.
    std::function<MountedContainer(const std::stop_token&)> connect;
  };

  explicit SharedMount(std::string folder) : folder_(std::move(folder)) {}

  // These two throw `std::runtime_error`.
  /// Brings the folder up to date for a run. Returns the names that cannot be files.
  std::vector<std::string> enter(User user);
  /// Uploads the changes so far. Fails if storage refused one that these runs may have made. If
  /// `stop` interrupts it, the runs still count as users.
  void leave(std::span<const scheduler::RunId> runs, const std::string& shownPath,
             const std::stop_token& stop);

  /// Returns true if the caller is now to call `watch`, which nobody else is doing.
  bool claimWatch() { return !isWatched_.exchange(true); }
  /// Passes changes both ways now and then, for as long as runs use it.
  void watch(const std::stop_token& closing);

 private:
  using Clock = std::chrono::steady_clock;

  struct Visit {
    User user;
    std::uint64_t pushesBefore = 0;
  };
  struct Refused {
    BlobMirror::Refusal refusal;
    std::uint64_t firstPush = 0;
  };

  BlobMirror& mirror();
  void push(MountedContainer& container, Duration quietFor = {});
  void endVisits(std::span<const scheduler::RunId> runs);
  void syncForRunning(const std::stop_token& closing);

  const std::string folder_;
  std::atomic<bool> isWatched_ = false;
  std::mutex mutex_;
  std::condition_variable_any visitEnded_;
  std::optional<BlobMirror> mirror_;
  std::map<scheduler::RunId, Visit> visits_;
  std::uint64_t pushes_ = 0;
  std::map<std::string, Refused> refused_;  ///< By path.
  Clock::time_point nextSync_;
  // When the last complete pull and push began. A run that asked before then needs no other.
  Clock::time_point pulledAt_;
  Clock::time_point pushedAt_;
};

}  // namespace batchite::emulator
