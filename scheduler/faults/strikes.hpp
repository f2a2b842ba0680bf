#pragma once

#include <string_view>

#include "scheduler/account.hpp"

// Faults that wait for a request or for the scheduler, and what all faults do when they strike.

namespace batchite::scheduler {

/// Counts a strike of the oldest active fault of this kind that applies, and returns it.
const FaultSpec* strikePool(Account& account, FaultKind kind, const Pool& pool);
const FaultSpec* strikeRequest(Account& account, FaultKind kind, std::string_view operation,
                               std::string_view path);
/// How many of the `wanted` nodes the region has room for.
int regionalCapacity(Account& account, const Pool& pool, int wanted);

// For the rest of the scheduler:

void setFaultState(Account& account, Fault& fault, FaultState state);
void endFault(Account& account, Fault& fault);
/// Ends the fault if this was its last.
void countStrike(Account& account, Fault& fault, std::string_view victim);
bool concerns(const FaultSpec& spec, const Pool& pool);

}  // namespace batchite::scheduler
