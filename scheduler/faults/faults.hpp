#pragma once

#include <string_view>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// Failures that the user orders.

inline constexpr std::size_t maxFaults = 1000;

/// Throws `std::invalid_argument` if `maxFaults` have not ended yet.
Fault& addFault(Account& account, FaultSpec spec);
/// What it has done stays done.
void removeFault(Account& account, Fault& fault);

/// Counts a strike of the oldest active fault of this kind that applies, and returns it.
const FaultSpec* strikePool(Account& account, FaultKind kind, const Pool& pool);
const FaultSpec* strikeRequest(Account& account, FaultKind kind, std::string_view operation,
                               std::string_view path);

/// How many of the `wanted` nodes the region has room for.
int regionalCapacity(Account& account, const Pool& pool, int wanted);

void rearmFault(Account& account, Fault& fault);

}  // namespace batchite::scheduler
