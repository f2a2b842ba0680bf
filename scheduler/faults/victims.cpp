#include "scheduler/faults/victims.hpp"

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "scheduler/faults/strikes.hpp"

namespace batchite::scheduler {
namespace {

template <class Record>
void forEachMatch(ById<Record>& records, const std::string& glob, const auto& visit) {
  const std::string_view start = literalStartOf(glob);
  for (auto next = records.lower_bound(start);
       next != records.end() && startsWithNoCase(next->first, start); ++next) {
    if (matchesGlob(glob, next->first)) visit(next->second);
  }
}

}  // namespace

bool canStrike(FaultKind kind, Tier tier, NodeState state) {
  return state < NodeState::deallocating &&
         (kind != FaultKind::preempt || tier == Tier::lowPriority);
}

std::vector<Node*> nodesAtRisk(Account& account, const FaultSpec& spec) {
  std::vector<Node*> nodes;
  forEachMatch(account.pools, spec.pool, [&](Pool& pool) {
    if (!concerns(spec, pool)) return;
    forEachMatch(pool.nodes, spec.node, [&](Node& node) {
      if (canStrike(spec.kind, node.tier, node.state)) nodes.push_back(&node);
    });
  });
  return nodes;
}

Lottery::Lottery(Account& account, const FaultSpec& spec, Among among)
    : kind_(spec.kind), among_(among) {
  forEachMatch(account.pools, spec.pool, [&](const Pool& pool) {
    const int nodes = !pool.nodes.empty() && concerns(spec, pool) ? countIn(pool) : 0;
    if (nodes > 0) pools_.push_back({&pool, size() + nodes});
  });
}

Node* Lottery::draw(Random& random) const {
  const auto ticket = static_cast<std::int64_t>(random() % static_cast<std::uint64_t>(size()));
  const Pool& pool = *std::ranges::upper_bound(pools_, ticket, {}, &Entry::nodesSoFar)->pool;
  if (countIn(pool) == 0) return nullptr;
  // Try random nodes until one takes part. If few do, that takes many tries, but then there are
  // also few draws.
  for (;;) {
    Node* node = pool.nodesByOrdinal[random() % pool.nodesByOrdinal.size()];
    if (node != nullptr && takesPart(node->tier, node->state)) return node;
  }
}

bool Lottery::takesPart(Tier tier, NodeState state) const {
  return canStrike(kind_, tier, state) &&
         (among_ == Among::allNodes || state == NodeState::running);
}

int Lottery::countIn(const Pool& pool) const {
  int count = 0;
  for (const Tier tier : tiers) {
    const auto& byState = pool.counts[tier].byState;
    for (std::size_t state = 0; state < byState.size(); ++state) {
      if (takesPart(tier, static_cast<NodeState>(state))) count += byState.at(state);
    }
  }
  return count;
}

}  // namespace batchite::scheduler
