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

  [[nodiscard]] bool inContainer() const { return run.container && !settings.containersOnHost; }
  /// Whether there is no command to read, because the image's own is to run.
  [[nodiscard]] bool runsEntryPoint() const;
  /// The folder that holds all the disks.
  [[nodiscard]] std::string disksPath() const { return diskPath.substr(0, diskPath.rfind('/')); }

  /// Makes a folder on the disk, and returns its path.
  [[nodiscard]] std::string makeFolder(const std::string& path) const;
  /// The folders of this machine that the pool's mounts lead to.
  [[nodiscard]] std::vector<std::string> mountedFolders() const;
  /// The files by which the variables tell clients to trust the emulator.
  [[nodiscard]] std::vector<std::string> trustFiles(const Environment& variables) const;
  /// A program on the emulator's own `PATH`; empty if there is none.
  [[nodiscard]] std::string findTool(const std::string& name) const;
};

/// Completes a plan that has its arguments and variables, so that it runs where it should: on this
/// machine, in its node's sandbox, or in a container.
void wrapCommand(const RunSite& site, Launch& plan);

}  // namespace batchite::emulator
