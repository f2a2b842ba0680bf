#pragma once

#include <memory>
#include <string>

#include "emulator/config/storage_options.hpp"

namespace batchite::emulator {

/// An installed Azurite's Blob service, on a free loopback port. It runs under a supervisor, as a
/// task does, so neither it nor its data outlives an emulator that is killed.
class Azurite {
 public:
  /// Returns once it listens. Throws `std::runtime_error` with one line for the user.
  explicit Azurite(const std::string& accountName);
  ~Azurite();

  [[nodiscard]] const StorageAccount& account() const { return account_; }

 private:
  struct Process;

  StorageAccount account_;
  std::unique_ptr<Process> process_;
};

}  // namespace batchite::emulator
