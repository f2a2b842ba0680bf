#pragma once

#include <atomic>
#include <string>

#include "emulator/config/storage_options.hpp"
#include "emulator/platform/supervisor_link.hpp"
#include "emulator/platform/temporary_folder.hpp"

namespace batchite::emulator {

/// An installed Azurite's Blob service, on a free loopback port. It runs under a supervisor, as a
/// task does, so neither it nor its data outlives an emulator that is killed.
class Azurite {
 public:
  /// Returns once it listens. Throws `std::runtime_error` with one line for the user.
  explicit Azurite(const std::string& accountName);

  [[nodiscard]] const StorageAccount& account() const { return account_; }

 private:
  StorageAccount account_;
  TemporaryFolder folder_;
  std::atomic<bool> ended_ = false;
  SupervisorLink supervisor_;
};

}  // namespace batchite::emulator
