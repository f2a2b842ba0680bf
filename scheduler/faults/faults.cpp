#include "scheduler/faults/faults.hpp"

#include <algorithm>
#include <chrono>
#include <cmath>
#include <memory>
#include <stdexcept>
#include <string>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "scheduler/faults/strikes.hpp"
#include "scheduler/faults/victims.hpp"
#include "scheduler/notices.hpp"
#include "scheduler/pools/nodes.hpp"
#include "scheduler/runs/staging.hpp"

namespace batchite::scheduler {
namespace {

// How often a fault looks for nodes to strike.
constexpr auto faultTick = std::chrono::seconds(10);

void fillDisk(Account& account, Node& node, Duration restoreAfter) {
  node.error = std::make_shared<const Problem>(transferProblem(
      {.fault = TransferFault::diskFull,
       .reason = "The VM disk is full. Delete jobs, tasks, or files on the node to free up space "
                 "and then reboot the node."}));
  breakNode(account, node, NodeState::unusable, restoreAfter);
}

void strikeNode(Account& account, Fault& fault, Node& node) {
  countStrike(account, fault, node.pool->id + '/' + node.id);
  const FaultKind kind = fault.spec.kind;
  if (kind == FaultKind::diskFull) return fillDisk(account, node, fault.spec.restoreAfter);
  breakNode(account, node,
            kind == FaultKind::preempt    ? NodeState::preempted
            : kind == FaultKind::unusable ? NodeState::unusable
                                          : NodeState::unknown,
            fault.spec.restoreAfter);
}

/// Takes them in a random order, the busy ones first.
void strikeNamedNodes(Account& account, Fault& fault) {
  std::vector<Node*> busy;
  std::vector<Node*> idle;
  for (Node* node : nodesAtRisk(account, fault.spec)) {
    (node->state == NodeState::running ? busy : idle).push_back(node);
  }
  for (std::vector<Node*>* nodes : {&busy, &idle}) {
    for (; fault.state == FaultState::active && !nodes->empty(); nodes->pop_back()) {
      std::swap((*nodes)[fault.random() % nodes->size()], nodes->back());
      strikeNode(account, fault, *nodes->back());
    }
  }
}

/// Busy nodes are struck first, because a test that asks for a failure wants it to hit tasks.
void strikeAtOnce(Account& account, Fault& fault) {
  if (fault.spec.node != "*") return strikeNamedNodes(account, fault);
  for (const auto among : {Lottery::Among::runningNodes, Lottery::Among::allNodes}) {
    while (fault.state == FaultState::active) {
      const Lottery lottery(account, fault.spec, among);
      if (lottery.size() == 0) break;
      for (auto left = lottery.size(); left > 0 && fault.state == FaultState::active; --left) {
        if (Node* node = lottery.draw(fault.random)) strikeNode(account, fault, *node);
      }
    }
  }
}

double drawHazard(Fault& fault) {
  return -std::log(1 - fractionOf(fault.random()));
}

/// A Poisson process, whose rate follows the number of nodes. Draws are among all nodes, and one
/// that does not match the fault's `node` is ignored, so each matching node has the right rate.
void strikeAtRate(Account& account, Fault& fault) {
  constexpr double hours = std::chrono::duration<double, std::ratio<3600>>(faultTick).count();
  // At 20 draws per node in one tick, practically every node is struck. More would waste time.
  constexpr double mostForEach = 20;
  const Lottery lottery(account, fault.spec, Lottery::Among::allNodes);
  fault.hazardLeft -=
      std::min(*fault.spec.ratePerHour * hours, mostForEach) * static_cast<double>(lottery.size());
  while (fault.hazardLeft < 0 && fault.state == FaultState::active && lottery.size() > 0) {
    Node* node = lottery.draw(fault.random);
    if (node != nullptr && matchesGlob(fault.spec.node, node->id))
      strikeNode(account, fault, *node);
    fault.hazardLeft += drawHazard(fault);
  }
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
