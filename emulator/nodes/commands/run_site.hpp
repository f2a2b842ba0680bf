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
  /// Whether there is no command to read, because the image's own is to run.
  [[nodiscard]] bool runsEntryPoint() const;
  /// The node's root, as its commands outside containers know it.
  [[nodiscard]] std::string rootPath() const;
  /// The root folder that the node has in place of this machine's, if any.
  [[nodiscard]] std::string system() const;

  /// Makes a folder on the disk, and returns its path.
  [[nodiscard]] std::string makeFolder(const std::string& path) const;
  /// The folders of this machine that the pool's mounts lead to.
  [[nodiscard]] std::vector<std::string> mountedFolders() const;
  /// The files by which the variables tell clients to trust the emulator.
  [[nodiscard]] std::vector<std::string> trustFiles() const;
  /// One of the emulator's own variables that container engines get; empty if it is not set.
  [[nodiscard]] std::string engineVariable(std::string_view name) const;
  /// A program on the emulator's own `PATH`; empty if there is none.
  [[nodiscard]] std::string findTool(const std::string& name) const;
};

}  // namespace batchite::emulator
