#pragma once

#include <cstdint>
#include <string>
#include <vector>

#include "scheduler/autoscale/parser.hpp"

namespace batchite::autoscale {

/// Something legal in a formula that is known to go wrong on a real pool.
struct Trap {
  enum class Kind : std::uint8_t {
    unguardedWindow,
    requeuesRunningTasks,
    fractionalTarget,
    noUpperBound,
    noTarget,
    undefinedName,  ///< Found in every branch, not only those that one run takes.
  };

  Kind kind;
  Position at;
  std::string problem;
  std::string cure;
};

/// In order of position.
std::vector<Trap> findTraps(const Program& program);

}  // namespace batchite::autoscale
