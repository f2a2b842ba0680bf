#pragma once

#include <cstdint>
#include <vector>

#include "scheduler/account.hpp"

// Finding the nodes that a fault strikes.

namespace batchite::scheduler {

bool canStrike(FaultKind kind, Tier tier, NodeState state);

/// Every node that the fault could strike now.
std::vector<Node*> nodesAtRisk(Account& account, const FaultSpec& spec);

/// Draws among the nodes that a fault could strike if its `node` were `*`, without listing them.
class Lottery {
 public:
  enum class Among : std::uint8_t { runningNodes, allNodes };

  Lottery(Account& account, const FaultSpec& spec, Among among);

  /// How many nodes took part when the lottery was made.
  [[nodiscard]] std::int64_t size() const { return pools_.empty() ? 0 : pools_.back().nodesSoFar; }
  /// Null if the draw falls on a pool whose nodes have all been struck since then.
  Node* draw(Random& random) const;

 private:
  struct Entry {
    const Pool* pool;
    std::int64_t nodesSoFar;
  };

  [[nodiscard]] bool takesPart(Tier tier, NodeState state) const;
  [[nodiscard]] int countIn(const Pool& pool) const;

  FaultKind kind_;
  Among among_;
  std::vector<Entry> pools_;
};

}  // namespace batchite::scheduler
