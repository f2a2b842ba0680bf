#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <optional>
#include <string>

#include "base/io/descriptor.hpp"
#include "emulator/config/storage_options.hpp"
#include "emulator/platform/supervisor_link.hpp"
#include "emulator/platform/temporary_folder.hpp"

namespace batchite::emulator {

/// An installed Azurite's Blob service, on a loopback port. It runs under a supervisor, as a task
/// does, so it never outlives the emulator.
class Azurite {
 public:
  using OnDeath = std::function<void(const std::string& message)>;

  /// Returns once it listens, and makes it the linked account of `options`. With a `dataFolder`,
  /// its blobs, key and port are those of the last start. Throws `std::runtime_error` with one line
  /// for the user.
  Azurite(StorageOptions& options, const std::string& dataFolder);
  /// Waits for Azurite to save its blobs, if they are kept.
  ~Azurite();

  /// Empty unless it had to give up the port of the last start.
  [[nodiscard]] const std::string& portWarning() const { return portWarning_; }
  /// `report` is called, on any thread, if it ends before it is asked to.
  void onDeath(OnDeath report);

 private:
  /// Returns its URL, or nothing if the port is taken.
  std::optional<std::string> start(const Launch& plan);
  void noteEnd(const scheduler::ProcessEnded& end);
  void announceDeath();

  std::optional<TemporaryFolder> temporary_;
  Descriptor lock_;
  std::string portWarning_;
  std::shared_ptr<LiveStorage> live_;
  std::mutex mutex_;
  std::string death_;
  OnDeath onDeath_;
  std::atomic<bool> ended_ = false;
  std::optional<SupervisorLink> supervisor_;
};

}  // namespace batchite::emulator
