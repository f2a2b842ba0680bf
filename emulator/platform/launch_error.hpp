#pragma once

#include <cerrno>
#include <stdexcept>
#include <string>

#include "scheduler/effects.hpp"

namespace batchite::emulator {

/// Why a command cannot run, in a sentence for the user.
struct LaunchError : std::runtime_error {
  explicit LaunchError(const std::string& reason,
                       scheduler::LaunchFault kind = scheduler::LaunchFault::launchFailed)
      : std::runtime_error(reason), fault(kind) {}

  scheduler::LaunchFault fault;
};

/// The fault for an `errno` met on the way to running a program.
constexpr scheduler::LaunchFault setupFault(int error) {
  return error == ENOSPC || error == EDQUOT ? scheduler::LaunchFault::diskFull
                                            : scheduler::LaunchFault::launchFailed;
}

}  // namespace batchite::emulator
