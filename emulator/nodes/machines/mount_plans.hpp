#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "emulator/nodes/machines/machine_folder.hpp"
#include "emulator/platform/mount_plan.hpp"

// What is mounted where on a machine.

namespace batchite::emulator {

/// How a machine's system can be changed.
enum class Layering : std::uint8_t { none, kernel, fuse };

/// What a machine is made of. Its paths are this machine's.
struct MachineSpec {
  std::string diskPath;
  std::string system;  ///< A root folder; empty for this machine's own.
  std::vector<MountPlan::Shown>
      shown;  ///< The pool's mounts, and the folders that are shared on purpose.
  std::string fuseProgram;
  std::string home;  ///< The user's.
};

// These make the folders that their steps need, and so throw `std::system_error`.

/// What all of a machine's views share: its processes, devices, `/run` and temporary folders.
/// Without `overlaysTemporary`, those show what this machine has there now, read-only.
MountPlan planBoot(const MachineSpec& spec, bool overlaysTemporary);
MountPlan planAdminView(const MachineSpec& spec, Layering layering, bool overlaysTemporary);
/// A task's own mounts, from one path of its node to another. What is missing is made, and one with
/// no source is only a folder to make.
using OwnMounts = std::vector<MountPlan::Shown>;

// These two start from the view above.
MountPlan planOwnMounts(const OwnMounts& volumes);
/// Makes everything read-only except `writable`. Within those, `othersFolders` are read-only again.
MountPlan planUserView(const std::vector<std::string>& writable,
                       const std::vector<std::string>& othersFolders, const OwnMounts& volumes);

}  // namespace batchite::emulator
