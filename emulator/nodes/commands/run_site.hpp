#pragma once

#include <string>
#include <vector>

#include "emulator/nodes/node_host.hpp"
#include "emulator/platform/launch.hpp"

namespace batchite::emulator {

/// A run, and where it stands on this machine. Its functions throw `LaunchError` or
/// `std::system_error`.
struct RunSite {
  const ProcessHostSettings& settings;
  const scheduler::StartProcess& run;
  const std::string& diskPath;
  scheduler::NodeKind kind;

  [[nodiscard]] bool inContainer() const { return run.container && !settings.containersOnHost; }
  /// A run that only sets up its node has no command, and so needs no machine.
  [[nodiscard]] bool onMachine() const {
    return kind == scheduler::NodeKind::machine && !run.onlySetsUpNode;
  }
  [[nodiscard]] bool guardsThisMachine() const { return kind != scheduler::NodeKind::host; }
  /// Whether there is no command to read, because the image's own is to run.
  [[nodiscard]] bool runsEntryPoint() const;
  /// The node's root, as its commands outside containers know it.
  [[nodiscard]] std::string rootPath() const;
  /// The root folder that the node has in place of this machine's, if any.
  [[nodiscard]] std::string system() const;
  /// The container image that is to be exported to that folder, if any.
  [[nodiscard]] std::string systemImage() const;
  /// A folder beside the disks, for files exchanged with the container engine. It need not be kept.
  [[nodiscard]] std::string engineFolder() const;
  /// The number of the run's account on the node.
  [[nodiscard]] unsigned userId() const;

  /// Makes a folder on the disk, and returns its path.
  [[nodiscard]] std::string makeFolder(const std::string& path) const;
  /// The files by which the variables tell clients to trust the emulator.
  [[nodiscard]] std::vector<std::string> trustFiles() const;
  /// One of the emulator's own variables that container engines get; empty if it is not set.
  [[nodiscard]] std::string engineVariable(std::string_view name) const;
  /// A program on the emulator's own `PATH`; empty if there is none.
  [[nodiscard]] std::string findTool(const std::string& name) const;
};

}  // namespace batchite::emulator
