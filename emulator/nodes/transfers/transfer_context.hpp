#pragma once

#include <algorithm>
#include <stop_token>
#include <string>

#include "emulator/blobs/storage_client.hpp"
#include "emulator/config/storage_options.hpp"
#include "emulator/platform/file_view.hpp"
#include "scheduler/effects.hpp"

namespace batchite::emulator {

/// What the transfers of one run share. For one thread.
struct TransferContext {
  const StorageOptions& options;
  const scheduler::StartProcess& run;
  std::string diskPath;
  const FileView& files;  ///< As the run sees them.
  std::string rootPath;   ///< The node's root among those.
  std::stop_token stop;
  StorageClient http{options, stop};

  [[nodiscard]] std::string taskDirectory() const { return diskPath + '/' + run.directory.path; }
  /// A path as the run's operating system would read it.
  [[nodiscard]] std::string withSlashes(std::string path) const {
    if (run.os == scheduler::OperatingSystem::windows) std::ranges::replace(path, '\\', '/');
    return path;
  }
};

}  // namespace batchite::emulator
