#pragma once

#include <string>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// What clients, resizes and faults do to a node.

void rebootNode(Account& account, Node& node, Deallocation option);
void reimageNode(Account& account, Node& node, Deallocation option);
void deallocateNode(Account& account, Node& node, Deallocation option);
void startNode(Account& account, Node& node);
void disableScheduling(Account& account, Node& node, Deallocation option);
void enableScheduling(Account& account, Node& node);

void addNodeUser(Account& account, Node& node, const std::string& name);
void updateNodeUser(Account& account, Node& node, const std::string& name);
void deleteNodeUser(Account& account, Node& node, const std::string& name);

/// Refuses unless the node can serve files and logs.
void requireOnline(const Node& node);

// For the rest of the scheduler:

void allocateNode(Account& account, Pool& pool, Tier tier);
void retireNode(Account& account, Node& node, Deallocation option);
/// Requeues its tasks and leaves it `preempted`, `unusable` or `unknown`, until it is restored.
void breakNode(Account& account, Node& node, NodeState state, Duration restoreAfter);
/// Puts a node back to work if it is leaving but still waits for its tasks.
void reprieveNode(Account& account, Node& node);

// For a restored account:

/// For a node whose processes were lost with the emulator.
void recoverNode(Account& account, Node& node);

}  // namespace batchite::scheduler
