#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "emulator/platform/launch.hpp"

namespace batchite::emulator {

/// A `-v`, or a `--mount` of a path or of a named volume.
struct ContainerVolume {
  std::string source;  ///< A path on the node, which is also where a named volume is kept.
  std::string target;
  bool readOnly = false;
  bool mustExist = false;
};

/// A task's `containerRunOptions`, read as `docker create` reads them.
struct RunOptions {
  Environment variables;
  std::vector<ContainerVolume> volumes;
  std::string workingDirectory;
  /// By their long names, without dashes. One that takes no value has `true`.
  NameValues others;

  [[nodiscard]] bool has(std::string_view name) const;
};

/// Expands `variables` in them. Throws `LaunchError`, as do the others.
RunOptions readRunOptions(const std::string& text, const Environment& variables);

/// Refuses each option that would let a container change this machine, or replaces it by one that
/// does the same for the container.
void keepToContainer(RunOptions& options);

/// Refuses each of the `others` that a command needs a container for.
void checkWithoutContainer(const RunOptions& options);

/// Fails the task for its container settings.
[[noreturn]] void refuseContainer(const std::string& reason);
[[noreturn]] void refuseMissing(const ContainerVolume& volume);
/// For something that only `--nodes host` allows.
[[noreturn]] void refuseReach(const std::string& what);

}  // namespace batchite::emulator
