#include "scheduler/faults/strikes.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include <fmt/format.h>

namespace batchite::scheduler {
namespace {

const FaultSpec* strikeIf(Account& account, FaultKind kind, std::string_view victim,
                          const auto& applies) {
  for (auto& [id, fault] : account.faults) {
    const FaultSpec& spec = fault.spec;
    if (fault.state != FaultState::active || spec.kind != kind || !applies(spec)) continue;
    account.touch(Part::fault, "", std::to_string(id));
    if (spec.probability < 1 && fractionOf(fault.random()) >= spec.probability) continue;
    countStrike(account, fault, victim);
    return &spec;
  }
  return nullptr;
}

}  // namespace

void setFaultState(Account& account, Fault& fault, FaultState state) {
  fault.state = state;
  account.report(RecordKind::fault, "", std::to_string(fault.id), nameOf(state),
                 std::string(nameOf(fault.spec.kind)));
}

void endFault(Account& account, Fault& fault) {
  fault.next.cancel();
  fault.end.cancel();
  setFaultState(account, fault, FaultState::ended);
}

void countStrike(Account& account, Fault& fault, std::string_view victim) {
  account.report(RecordKind::fault, "", std::to_string(fault.id), "struck",
                 fmt::format("{} {}", nameOf(fault.spec.kind), victim));
  if (++fault.strikes == fault.spec.count) endFault(account, fault);
}

bool concerns(const FaultSpec& spec, const Pool& pool) {
  return matchesGlob(spec.pool, pool.id) && matchesGlob(spec.vmSize, pool.configuration.size.name);
}

const FaultSpec* strikePool(Account& account, FaultKind kind, const Pool& pool) {
  return strikeIf(account, kind, pool.id,
                  [&](const FaultSpec& spec) { return concerns(spec, pool); });
}

const FaultSpec* strikeRequest(Account& account, FaultKind kind, std::string_view operation,
                               std::string_view path) {
  return strikeIf(account, kind, operation, [&](const FaultSpec& spec) {
    return matchesGlob(spec.operation, operation) && matchesGlob(spec.path, path);
  });
}

int regionalCapacity(Account& account, const Pool& pool, int wanted) {
  const auto room = [&](const FaultSpec& spec) {
    std::int64_t cores = spec.cores;
    for (const auto& [id, other] : account.pools) {
      if (concerns(spec, other)) cores -= std::ssize(other.nodes) * other.configuration.size.cores;
    }
    return static_cast<int>(std::max<std::int64_t>(cores, 0)) / pool.configuration.size.cores;
  };
  const auto limits = [&](const FaultSpec& spec) {
    return concerns(spec, pool) && room(spec) < wanted;
  };
  // Each pass finds a tighter cap, if there is one.
  while (const FaultSpec* cap = strikeIf(account, FaultKind::capacity, pool.id, limits)) {
    wanted = room(*cap);
  }
  return wanted;
}

}  // namespace batchite::scheduler
