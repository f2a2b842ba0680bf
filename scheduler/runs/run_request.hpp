#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>

#include "scheduler/account.hpp"

// A command that is to run on a node, and the process that it becomes.

namespace batchite::scheduler {

struct RunRequest {
  RunKind kind;
  Node& node;
  Job* job;  ///< Null for a start task.
  std::string_view taskId;
  std::string_view commandLine;
  const CommandSettings& settings;
  NodeKind queuedUnder;
  Duration maxWallClock;
  int attempt;                               ///< From 0.
  std::shared_ptr<const Ensemble> ensemble;  ///< For both commands of a multi-instance task.
  bool awaited = true;  ///< False for a start or preparation task that may run for good.
};

/// What Azure accepts when the task is added, and finds wrong only on the node.
std::optional<Problem> checkOnNode(const RunRequest& request);
// These two are for a request that has passed that check.
bool runsAsAdmin(const RunRequest& request);
StartProcess processFor(const Account& account, RunId id, const RunRequest& request,
                        Location directory);

/// Fills in what all the runs on a node have in common.
void describeNode(StartProcess& process, const Node& node);
/// A task's directory, from its node's root.
std::string taskDirectory(const Job& job, std::string_view taskId);
NodeAddress addressOf(const Node& node);

}  // namespace batchite::scheduler
