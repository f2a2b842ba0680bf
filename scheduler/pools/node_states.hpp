#pragma once

#include <memory>
#include <string>
#include <string_view>

#include "scheduler/account.hpp"

// A node's state, and the counts, disk and offers that follow from it.

namespace batchite::scheduler {

void reportNode(Account& account, const Node& node, std::string_view event,
                std::string detail = {});
void setNodeState(Account& account, Node& node, NodeState state);
void beginNodeTransition(Account& account, Node& node, Transition transition);
void setStartTask(Account& account, Node& node, std::shared_ptr<const SpecialTask> task);
/// Enters the node in its pool's indexes, or takes it out.
void indexNode(Node& node);
void unindexNode(const Node& node);
/// Counts the node in or out of its pool and the quotas.
void countNode(Account& account, const Node& node, int sign);
void fitDisk(Account& account, Node& node);
void discardDisk(Account& account, Node& node);
/// Updates what depends on the node, after a change in what it runs or holds.
void reviewNode(Account& account, Node& node);

}  // namespace batchite::scheduler
