#pragma once

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// Job preparation and release tasks, which run once on each node that a job uses.

/// Starts the job's preparation on the node if that is due.
void prepareNode(Account& account, Job& job, Node& node);
/// Whether a placed task must wait for the preparation of one of its nodes.
bool waitsForPreparation(const Task& task);
/// Call after any change to whether a failed preparation keeps the job's tasks off the node.
void reviewBar(Account& account, Job& job, Node& node);

/// For a job that is ending: stops its preparations, and releases the nodes that it prepared.
void beginReleases(Account& account, Job& job);
/// The job waits for this node no longer, whether or not its release task has ended.
void closeRelease(Account& account, Job& job, JobOnNode& entry);
/// For a job that will not wait for its nodes.
void abandonReleases(Account& account, Job& job);

/// For a node that halts.
void interruptPreparations(Account& account, Node& node);
/// For a node that has booted.
void resumeReleases(Account& account, Node& node);
/// For a halted node that loses its disk.
void forgetPreparations(Account& account, Node& node);

}  // namespace batchite::scheduler
