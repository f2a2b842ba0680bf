#pragma once

#include <string>

#include "emulator/nodes/commands/wrapping.hpp"

namespace batchite::emulator {

/// The nodes as a multi-instance task's commands see them.
struct EnsembleView {
  std::string disks;   ///< The folder that holds every node's disk.
  std::string root;    ///< The root of this node.
  CommandWords entry;  ///< Runs the words that follow on this node, when started on another.
};

/// Puts an `ssh` first on the `PATH` that reaches the task's nodes without a server: it runs the
/// command with that node's variables, as a child of its caller. Also sets what Open MPI needs when
/// its nodes are one machine.
void addRemoteShell(const RunSite& site, const EnsembleView& view, Environment& variables);

}  // namespace batchite::emulator
