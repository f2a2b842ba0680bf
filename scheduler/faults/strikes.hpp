#pragma once

#include <string>
#include <string_view>

#include "scheduler/account.hpp"

// Faults that wait for a request or for the scheduler, and what all faults do when they strike.

namespace batchite::scheduler {

struct RequestSubject {
  std::string_view operation;  ///< Empty if it has no id.
  std::string_view method;
  std::string_view path;
};

/// Counts a strike of the oldest active fault of this kind that applies, and returns it.
const FaultSpec* strikePool(Account& account, FaultKind kind, const Pool& pool);
const FaultSpec* strikeRequest(Account& account, FaultKind kind, RequestSubject request);
/// For one task of a collection.
const FaultSpec* strikeAddedTask(Account& account, std::string_view job, std::string_view task);
/// How many of the `wanted` nodes the region has room for.
int regionalCapacity(Account& account, const Pool& pool, int wanted);
/// Call as the pool gains or, with a negative number, loses nodes.
void countAgainstCapacity(Account& account, const Pool& pool, int nodes);

// For the rest of the scheduler:

void setFaultState(Account& account, Fault& fault, FaultState state);
void endFault(Account& account, Fault& fault);
/// Ends the fault if this was its last.
void countStrike(Account& account, Fault& fault, std::string_view victim);
bool concerns(const FaultSpec& spec, const Pool& pool);

/// The oldest active fault of this kind that applies, and whose probability lets it strike now.
Fault* chooseFault(Account& account, FaultKind kind, const auto& applies) {
  for (auto& [id, fault] : account.faults) {
    const FaultSpec& spec = fault.spec;
    if (fault.state != FaultState::active || spec.kind != kind || !applies(fault)) continue;
    account.touch(Part::fault, "", std::to_string(id));
    if (spec.probability >= 1 || fractionOf(fault.random()) < spec.probability) return &fault;
  }
  return nullptr;
}

/// Counts a strike of that fault, if there is one.
const FaultSpec* strikeIf(Account& account, FaultKind kind, std::string_view victim,
                          const auto& applies) {
  Fault* fault = chooseFault(account, kind, applies);
  if (fault == nullptr) return nullptr;
  countStrike(account, *fault, victim);
  return &fault->spec;
}

}  // namespace batchite::scheduler
