#pragma once

#include <string>
#include <vector>

#include "emulator/nodes/commands/remote_shell.hpp"
#include "emulator/nodes/commands/wrapping.hpp"

namespace batchite::emulator {

/// A node as bubblewrap shows it to one command: its own `/mnt/batch/tasks`, `/tmp` and host name,
/// and the rest of this machine read-only. What is on disk makes it the same for the next command.
class Sandbox {
 public:
  /// Rewrites the paths in the plan's variables and arguments to those inside.
  Sandbox(const RunSite& site, Launch& plan);

  [[nodiscard]] EnsembleView view() const;
  void enclose(Launch& plan) const;

 private:
  [[nodiscard]] CommandWords machineOptions() const;
  [[nodiscard]] CommandWords commandFor(const CommandWords& machine, const std::string& disk) const;
  [[nodiscard]] std::string hostsFile() const;

  const RunSite& site_;
  std::string bubblewrap_;
  std::vector<std::string> trustFiles_;
};

}  // namespace batchite::emulator
