#pragma once

#include <functional>
#include <memory>
#include <string>
#include <vector>

#include "api/ports/node_files.hpp"
#include "emulator/config/node_options.hpp"
#include "emulator/config/storage_options.hpp"
#include "emulator/platform/activity_count.hpp"
#include "scheduler/effects.hpp"
#include "scheduler/records/notice.hpp"

namespace batchite::emulator {

class TemporaryFolder;

/// Stands in for the nodes: carries out the scheduler's effects, and holds their files. Its
/// destructor finishes pending file work, and leaves no process, thread or temporary file.
class NodeHost {
 public:
  virtual ~NodeHost() = default;

  /// Does not block.
  virtual void apply(scheduler::Effect effect) = 0;

  /// Runs `work`, perhaps later and on another thread, once every effect applied so far shows in
  /// the files. `work` does not throw.
  virtual void withFiles(std::function<void(api::NodeFiles&)> work) = 0;

  /// A host that keeps its files holds on to `hold` until the effects so far are safely on the
  /// disk.
  virtual void secure(const std::shared_ptr<void>& /*hold*/) {}

  /// Whether a run has been killed whose changes to blob mounts are still on their way to storage.
  [[nodiscard]] virtual bool isStoring() { return false; }
};

/// For simulated tasks: files live in memory, and work on them is done at once.
std::unique_ptr<NodeHost> makeMemoryHost();

struct ProcessHostSettings {
  std::string accountName;
  std::string accountUrl;
  NameValues inheritedVariables;  ///< `PATH`, and what the user passes on.
  bool cmdShim = false;           ///< On Linux, run `cmd /c X` as `sh -c X`.
  std::string keptFolder;         ///< For the disks, in place of a temporary one. It stays.
  std::shared_ptr<TemporaryFolder> restoredFolder;  ///< A temporary one that has disks already.
  StorageOptions storage;
  /// These are called from any thread, and never after the host's destructor has returned.
  std::function<void(scheduler::ProcessProgress)> onProgress;
  std::function<void(scheduler::ProcessEnded)> onEnded;
  std::function<void(std::string)> onWarning;
  std::function<void(Notice)> onNotice;
  std::function<void()> onStored;  ///< `isStoring` may have become false.
  NodeOptions nodes;
  bool containersOnHost = false;
  std::string containerEngine;  ///< Empty for `docker`, or else `podman`.
  NameValues engineVariables;   ///< What its client gets of the emulator's environment, `PATH` too.
  ActivityCount activity;
};

/// For real tasks. It starts no thread or process, and makes no folder, until one is needed.
std::unique_ptr<NodeHost> makeProcessHost(ProcessHostSettings settings);

}  // namespace batchite::emulator
