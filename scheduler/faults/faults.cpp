#include "scheduler/faults/faults.hpp"

#include <chrono>
#include <cmath>
#include <cstddef>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "scheduler/faults/strikes.hpp"
#include "scheduler/notices.hpp"
#include "scheduler/pools/nodes.hpp"
#include "scheduler/runs/staging.hpp"

namespace batchite::scheduler {
namespace {

// How often a fault looks for nodes to strike.
constexpr auto faultTick = std::chrono::seconds(10);

bool canStrike(FaultKind kind, Tier tier, NodeState state) {
  return state < NodeState::deallocating &&
         (kind != FaultKind::preempt || tier == Tier::lowPriority);
}

void fillDisk(Account& account, Node& node, Duration restoreAfter) {
  node.error = std::make_shared<const Problem>(transferProblem(
      {.fault = TransferFault::diskFull,
       .reason = "The VM disk is full. Delete jobs, tasks, or files on the node to free up space "
                 "and then reboot the node."}));
  breakNode(account, node, NodeState::unusable, restoreAfter);
}

std::vector<Node*> nodesAtRisk(Account& account, const FaultSpec& spec) {
  std::vector<Node*> nodes;
  for (auto& [poolId, pool] : account.pools) {
    if (!concerns(spec, pool)) continue;
    for (auto& [nodeId, node] : pool.nodes) {
      if (canStrike(spec.kind, node.tier, node.state) && matchesGlob(spec.node, nodeId)) {
        nodes.push_back(&node);
      }
    }
  }
  return nodes;
}

/// The size of `nodesAtRisk`, from the running counts where it can be.
double countNodesAtRisk(Account& account, const FaultSpec& spec) {
  if (spec.node != "*") return static_cast<double>(nodesAtRisk(account, spec).size());
  double count = 0;
  for (const auto& [id, pool] : account.pools) {
    if (!concerns(spec, pool)) continue;
    for (const Tier tier : tiers) {
      for (std::size_t state = 0; state < pool.counts[tier].byState.size(); ++state) {
        if (canStrike(spec.kind, tier, static_cast<NodeState>(state))) {
          count += pool.counts[tier].byState.at(state);
        }
      }
    }
  }
  return count;
}

/// Takes a random one out of `nodes`, and strikes it.
void strikeOneOf(Account& account, Fault& fault, std::vector<Node*>& nodes) {
  std::swap(nodes[fault.random() % nodes.size()], nodes.back());
  Node& node = *nodes.back();
  nodes.pop_back();
  countStrike(account, fault, node.pool->id + '/' + node.id);
  const FaultKind kind = fault.spec.kind;
  if (kind == FaultKind::diskFull) return fillDisk(account, node, fault.spec.restoreAfter);
  breakNode(account, node,
            kind == FaultKind::preempt    ? NodeState::preempted
            : kind == FaultKind::unusable ? NodeState::unusable
                                          : NodeState::unknown,
            fault.spec.restoreAfter);
}

/// Busy nodes go first, because whoever orders a failure wants to see it affect work.
void strikeAtOnce(Account& account, Fault& fault) {
  std::vector<Node*> busy;
  std::vector<Node*> idle;
  for (Node* node : nodesAtRisk(account, fault.spec)) {
    (node->tasks.empty() ? idle : busy).push_back(node);
  }
  for (std::vector<Node*>* nodes : {&busy, &idle}) {
    while (fault.state == FaultState::active && !nodes->empty())
      strikeOneOf(account, fault, *nodes);
  }
}

double drawHazard(Fault& fault) {
  return -std::log(1 - fractionOf(fault.random()));
}

/// A Poisson process, whose rate follows the number of nodes.
void strikeAtRate(Account& account, Fault& fault) {
  constexpr double hours = std::chrono::duration<double, std::ratio<3600>>(faultTick).count();
  fault.hazardLeft -= *fault.spec.ratePerHour * hours * countNodesAtRisk(account, fault.spec);
  if (fault.hazardLeft > 0) return;
  std::vector<Node*> nodes = nodesAtRisk(account, fault.spec);
  while (fault.hazardLeft <= 0 && fault.state == FaultState::active && !nodes.empty()) {
    strikeOneOf(account, fault, nodes);
    fault.hazardLeft += drawHazard(fault);
  }
  if (fault.hazardLeft <= 0) fault.hazardLeft = drawHazard(fault);
}

void keepStriking(Account& account, Fault& fault) {
  if (fault.state == FaultState::active) account.timeline.schedule(fault.next, faultTick);
}

void activate(Account& account, Fault& fault) {
  const FaultSpec& spec = fault.spec;
  const Duration left = spec.until == never ? spec.length : spec.until - account.now();
  if (left <= Duration::zero()) {
    endFault(account, fault);
    return;
  }
  setFaultState(account, fault, FaultState::active);
  account.timeline.schedule(fault.end, left);
  if (!strikesNodes(spec.kind)) return;
  if (spec.ratePerHour) {
    fault.hazardLeft = drawHazard(fault);
  } else {
    strikeAtOnce(account, fault);
  }
  keepStriking(account, fault);
}

}  // namespace

Fault& addFault(Account& account, FaultSpec spec) {
  if (account.faults.size() >= maxFaults) {
    for (auto next = account.faults.begin(); next != account.faults.end();) {
      Fault& fault = (next++)->second;
      if (fault.state == FaultState::ended) removeFault(account, fault);
    }
  }
  if (account.faults.size() >= maxFaults) {
    throw std::invalid_argument(fmt::format("at most {} faults can be in force", maxFaults));
  }
  Fault& fault = account.faults[++account.faultsAdded];
  fault.id = account.faultsAdded;
  fault.spec = std::move(spec);
  fault.random = Random(account.nextRandom());
  const Time start = fault.spec.at.value_or(after(account.now(), fault.spec.delayedBy));
  if (start <= account.now()) {
    activate(account, fault);
  } else {
    setFaultState(account, fault, FaultState::pending);
    account.timeline.scheduleDeadline(fault.next, start);
  }
  return fault;
}

Notice neverStruck(const Fault& fault) {
  return {notices::faultNeverStruck, fmt::format("fault {}", fault.id),
          fmt::format("{} struck nothing.", fault.spec.json)};
}

void removeFault(Account& account, Fault& fault) {
  if (fault.strikes == 0) account.notice(neverStruck(fault));
  account.report(RecordKind::fault, "", std::to_string(fault.id), "removed");
  account.faults.erase(account.faults.find(fault.id));
}

bool breakOnFullDisk(Account& account, const Run& run, const ProcessEnded& ended) {
  Node* node = run.node;
  if (!ended.diskIsFull || node == nullptr ||
      !canStrike(FaultKind::diskFull, node->tier, node->state))
    return false;
  fillDisk(account, *node, forever);
  return true;
}

void takeFaultTurn(Account& account, Fault& fault) {
  if (fault.state == FaultState::pending) {
    activate(account, fault);
    return;
  }
  account.touch(Part::fault, "", std::to_string(fault.id));
  (fault.spec.ratePerHour ? strikeAtRate : strikeAtOnce)(account, fault);
  keepStriking(account, fault);
}

}  // namespace batchite::scheduler
