#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "emulator/nodes/commands/run_site.hpp"

// What a command's end means, and what to tell the user if its node is to blame.

namespace batchite::emulator {

/// The first words of the advice that `admin` gets on a machine whose system cannot be changed.
inline constexpr std::string_view readOnlySystem = "The node's system is read-only";

/// What must be remembered of a command until it ends.
struct Circumstances {
  scheduler::NodeKind kind = scheduler::NodeKind::host;
  bool kindWasNamed = false;
  bool isAdmin = false;
  bool isStartTask = false;
  std::string whyReadOnly;  ///< Why its machine's system cannot be changed, if it cannot.
  std::string directory;    ///< The task's, on this machine.
  bool isWindows = false;
  bool inContainer = false;  ///< If so, the node does not limit what the command may do.
  std::vector<std::string> readOnlyMounts;
};

Circumstances circumstancesOf(const RunSite& site, const std::string& whyReadOnly);

/// Adds what only the node can tell: a Windows exit code, a full disk, or advice. There is advice
/// only if the end of the command's stderr shows that it was refused something that another node,
/// user or option would allow.
void interpretEnd(const Circumstances& circumstances, scheduler::ProcessEnded& ended);

/// The end of a run whose command never started.
scheduler::ProcessEnded failedLaunch(const scheduler::StartProcess& process,
                                     scheduler::LaunchFault fault, std::string reason);

/// For a system that forbids machine nodes: how to allow them.
std::string howToAllowMachines();

}  // namespace batchite::emulator
