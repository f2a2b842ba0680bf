#pragma once

#include <string>
#include <vector>

#include "emulator/platform/mount_plan.hpp"

namespace batchite::emulator {

struct Abilities {
  // Why each cannot be had; empty if it can.
  std::string noMachines;
  std::string noConfinement;
  /// We are root and have every user id. So a machine can have real users, and the kernel's
  /// overlays.
  bool hasManyUsers = false;
};

/// What this machine allows. It is tried once, at the first call, which takes about a millisecond.
const Abilities& abilities();
/// Why a command cannot have a mount namespace of its own; empty if it can. It is tried once.
const std::string& whyNoOwnMounts();
/// Why we cannot serve a file system by FUSE; empty if we can.
std::string whyNoFuse();

/// Every id that a machine has, as itself.
IdMaps sameIds();
/// The same, except that root has these numbers and they have root's.
IdMaps idsWithRootAs(unsigned user, unsigned group);

/// Where something is mounted on this machine, parents first. Those made on demand are left out.
std::vector<std::string> hostMounts();

}  // namespace batchite::emulator
