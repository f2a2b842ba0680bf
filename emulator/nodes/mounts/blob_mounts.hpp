#pragma once

#include <functional>
#include <map>
#include <mutex>
#include <stop_token>
#include <string>
#include <utility>
#include <vector>

#include "emulator/blobs/transfer_threads.hpp"
#include "emulator/config/storage_options.hpp"
#include "emulator/nodes/mounts/shared_mount.hpp"
#include "scheduler/effects.hpp"
#include "scheduler/records/notice.hpp"

namespace batchite::emulator {

/// An account's mounts of the linked storage. Any thread may use it.
class BlobMounts {
 public:
  /// Any thread calls these.
  struct Reports {
    std::function<void(Notice)> notice;
    std::function<void(std::string)> warn;
    std::function<void()> stored;  ///< `isStoring` may have become false.
  };

  /// `options` must outlive it.
  BlobMounts(const StorageOptions& options, Reports reports)
      : options_(options), reports_(std::move(reports)) {}
  ~BlobMounts() { close(); }

  // These two wait on storage, and throw `TransferError`.
  /// Gives the run's mounts their blobs. `ended` is requested once the run is over, or killed.
  void enter(const scheduler::StartProcess& run, const std::string& diskPath,
             const std::stop_token& ended);
  /// Uploads what has changed in the run's mounts. If the run is killed meanwhile, it still counts
  /// as using them.
  void leave(const scheduler::StartProcess& run, const std::string& diskPath,
             const std::string& rootPath, const std::stop_token& ended);

  /// Whether the run has entered, and not left.
  [[nodiscard]] bool isUsedBy(scheduler::RunId run) const;
  /// As `leave`, for runs that have ended without it and whose processes have gone. It does not
  /// wait, and a failure is a warning.
  void leaveEnded(std::vector<scheduler::RunId> runs);
  /// Whether a run has ended whose changes are still to be sent.
  [[nodiscard]] bool isStoring() const;

  /// Sends what the runs that have not left have changed.
  void close();

 private:
  struct Use {
    std::stop_token ended;
    std::vector<SharedMount*> mounts;
  };

  void sendForEnded(const std::vector<scheduler::RunId>& runs);
  void forget(const std::vector<scheduler::RunId>& runs);
  SharedMount& sharedMountOf(const scheduler::Mount& mount, const std::string& diskPath);
  [[nodiscard]] std::string containerUrl(const scheduler::BlobSource& source,
                                         Duration sasAge) const;
  void enterOne(const scheduler::StartProcess& run, const scheduler::Mount& mount,
                const std::string& diskPath, const std::stop_token& ended);

  const StorageOptions& options_;
  Reports reports_;
  mutable std::mutex mutex_;
  std::map<std::string, SharedMount> byFolder_;
  std::map<scheduler::RunId, Use> uses_;
  std::stop_source closing_;
  TransferThreads threads_{1};  ///< A lane for each folder's watcher, and one for ended runs.
};

}  // namespace batchite::emulator
