#pragma once

#include <optional>
#include <string>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

/// A wait for capacity that the `skip` clock may jump over.
struct CapacityWait {
  Time until;
  std::string poolId;
  std::string cause;  ///< A phrase for the log.
};

/// The earliest evaluation or node event of a pool that tasks wait for, or whose formula lacks
/// samples. Empty while a process runs, or if a time that the user set comes first.
std::optional<CapacityWait> nextCapacityWait(const Account& account);

}  // namespace batchite::scheduler
