#include "scheduler/faults/strikes.hpp"

#include <algorithm>
#include <cstdint>
#include <string>
#include <string_view>

#include <fmt/format.h>

namespace batchite::scheduler {
namespace {

std::int64_t coresTakenFrom(const Account& account, Fault& capacity) {
  if (capacity.coresTaken) return *capacity.coresTaken;
  std::int64_t cores = 0;
  for (const auto& [id, pool] : account.pools) {
    if (concerns(capacity.spec, pool))
      cores += std::ssize(pool.nodes) * pool.configuration.size.cores;
  }
  return capacity.coresTaken.emplace(cores);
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
  if (++fault.strikes == fault.spec.count && fault.state != FaultState::ended)
    endFault(account, fault);
}

bool concerns(const FaultSpec& spec, const Pool& pool) {
  return matchesGlob(spec.pool, pool.id) && matchesGlob(spec.vmSize, pool.configuration.size.name);
}

const FaultSpec* strikePool(Account& account, FaultKind kind, const Pool& pool) {
  return strikeIf(account, kind, pool.id,
                  [&](const Fault& fault) { return concerns(fault.spec, pool); });
}

const FaultSpec* strikeRequest(Account& account, FaultKind kind, RequestSubject request) {
  const std::string_view victim = request.operation.empty() ? request.path : request.operation;
  return strikeIf(account, kind, victim, [&](const Fault& fault) {
    return matchesGlob(fault.spec.operation, request.operation) &&
           matchesGlob(fault.spec.method, request.method) &&
           matchesGlob(fault.spec.path, request.path);
  });
}

const FaultSpec* strikeAddedTask(Account& account, std::string_view job, std::string_view task) {
  if (account.faults.empty()) return nullptr;
  return strikeIf(account, FaultKind::rejectTask, fmt::format("{}/{}", job, task),
                  [&](const Fault& fault) {
                    return matchesGlob(fault.spec.job, job) && matchesGlob(fault.spec.task, task);
                  });
}

int regionalCapacity(Account& account, const Pool& pool, int wanted) {
  const auto room = [&](Fault& fault) {
    const std::int64_t cores = fault.spec.cores - coresTakenFrom(account, fault);
    return static_cast<int>(std::max<std::int64_t>(cores, 0)) / pool.configuration.size.cores;
  };
  const auto limits = [&](Fault& fault) {
    return concerns(fault.spec, pool) && room(fault) < wanted;
  };
  // Each pass finds a tighter cap, if there is one.
  while (Fault* cap = chooseFault(account, FaultKind::capacity, limits)) {
    countStrike(account, *cap, pool.id);
    wanted = room(*cap);
  }
  return wanted;
}

void countAgainstCapacity(Account& account, const Pool& pool, int nodes) {
  for (auto& [id, fault] : account.faults) {
    if (fault.coresTaken && concerns(fault.spec, pool)) {
      *fault.coresTaken += nodes * pool.configuration.size.cores;
    }
  }
}

}  // namespace batchite::scheduler
