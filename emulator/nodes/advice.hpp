#pragma once

#include <string>
#include <string_view>

#include "emulator/nodes/commands/run_site.hpp"

// What to tell the user when a command fails because of the kind of node that it ran on.

namespace batchite::emulator {

/// How the advice starts that `admin` gets on a machine whose system cannot be changed.
inline constexpr std::string_view readOnlySystem = "The node's system is read-only";

/// What must be remembered of a command until it ends.
struct Circumstances {
  scheduler::NodeKind kind = scheduler::NodeKind::host;
  bool kindWasNamed = false;
  bool isAdmin = false;
  bool isStartTask = false;
  std::string whyReadOnly;  ///< Why its machine's system cannot be changed, if it cannot.
  std::string errorFile;    ///< Empty if the node has no say in what the command may do.
};

Circumstances circumstancesOf(const RunSite& site, const std::string& whyReadOnly);

/// The cause and the cures, in sentences. Empty unless the end of the command's stderr shows that
/// it was refused something that another node, user or option would allow.
std::string adviceFor(const Circumstances& circumstances, const scheduler::ProcessEnded& ended);

/// For a system that forbids machine nodes: how to allow them.
std::string howToAllowMachines();

}  // namespace batchite::emulator
