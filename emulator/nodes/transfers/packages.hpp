#pragma once

#include <condition_variable>
#include <mutex>
#include <set>
#include <string>
#include <utility>

#include "emulator/nodes/transfers/transfer_context.hpp"

namespace batchite::emulator {

bool isInstalled(const scheduler::Package& package, const std::string& diskPath);

/// Installs the packages of one Batch account, each once on a disk. Any thread may use it.
class PackageInstaller {
 public:
  explicit PackageInstaller(std::string batchAccount) : batchAccount_(std::move(batchAccount)) {}

  /// Waits for another run that is installing the same. Throws `TransferError`, and then leaves
  /// nothing behind.
  void install(TransferContext& context, const scheduler::Package& package);

 private:
  class Turn;

  const std::string batchAccount_;
  std::mutex mutex_;
  std::condition_variable_any turnEnded_;
  std::set<std::string> busyFolders_;
};

}  // namespace batchite::emulator
