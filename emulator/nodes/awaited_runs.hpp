#pragma once

#include <mutex>
#include <optional>
#include <stop_token>
#include <unordered_map>
#include <utility>

#include "emulator/nodes/advice.hpp"
#include "emulator/nodes/transfers/run_transfers.hpp"

namespace batchite::emulator {

/// What a run needs, once its command has exited, to upload its outputs.
struct PendingUpload {
  PlacedRun run;
  Environment variables;
};

/// The runs whose end the scheduler still wants to hear of. Any thread may use it.
class AwaitedRuns {
 public:
  void add(scheduler::RunId run) {
    const std::scoped_lock lock(mutex_);
    runs_.try_emplace(run);
  }

  /// Stops its transfers. Returns whether it was awaited.
  bool remove(scheduler::RunId run) {
    const std::scoped_lock lock(mutex_);
    const auto entry = runs_.extract(run);
    return entry && entry.mapped().stop.request_stop();
  }

  void clear() {
    const std::scoped_lock lock(mutex_);
    for (auto& [id, run] : runs_) run.stop.request_stop();
    runs_.clear();
  }

  /// Nothing unless it is awaited.
  std::optional<std::stop_token> stopToken(scheduler::RunId run) {
    const std::scoped_lock lock(mutex_);
    const auto found = runs_.find(run);
    return found != runs_.end() ? std::optional(found->second.stop.get_token()) : std::nullopt;
  }

  void setUpload(scheduler::RunId run, PendingUpload upload) {
    const std::scoped_lock lock(mutex_);
    const auto found = runs_.find(run);
    if (found != runs_.end()) found->second.upload = std::move(upload);
  }

  std::optional<PendingUpload> takeUpload(scheduler::RunId run) {
    const std::scoped_lock lock(mutex_);
    const auto found = runs_.find(run);
    return found != runs_.end() ? std::exchange(found->second.upload, {}) : std::nullopt;
  }

  void setCircumstances(scheduler::RunId run, Circumstances circumstances) {
    const std::scoped_lock lock(mutex_);
    const auto found = runs_.find(run);
    if (found != runs_.end()) found->second.circumstances = std::move(circumstances);
  }

  std::optional<Circumstances> takeCircumstances(scheduler::RunId run) {
    const std::scoped_lock lock(mutex_);
    const auto found = runs_.find(run);
    return found != runs_.end() ? std::exchange(found->second.circumstances, {}) : std::nullopt;
  }

 private:
  struct Run {
    std::stop_source stop;
    std::optional<PendingUpload> upload;
    std::optional<Circumstances> circumstances;
  };

  std::mutex mutex_;
  std::unordered_map<scheduler::RunId, Run> runs_;
};

}  // namespace batchite::emulator
