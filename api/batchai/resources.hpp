#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "api/batchai/records.hpp"
#include "api/management/long_operations.hpp"
#include "scheduler/commands.hpp"

// What Batch AI's four kinds of resource have in common.

namespace batchite::api::management::batchai {

inline constexpr std::string_view inWorkspace =
    "/subscriptions/{}/resourceGroups/{}/providers/Microsoft.BatchAI/workspaces/{}";

const scheduler::Account& batchAccount(const Call& call);
scheduler::Commands homeCommands(const Call& call);

// These return the resource that the call's path names, or throw the error for a missing one.
Workspace& workspaceOf(const Call& call);
Experiment& experimentOf(const Call& call);
/// Forgets the clusters whose pools have gone.
ById<Cluster>& clustersOf(const Call& call);
ArmError clusterNotFound();

/// Brings the pool into line with the cluster's settings. Unlike the data plane's calls, this works
/// in the middle of a resize, and however recent the last change.
void applyScaleSettings(scheduler::Commands commands, const Cluster& cluster);

// These delete the pool or the Batch job, if it still exists.
void releaseCluster(scheduler::Commands commands, const Cluster& cluster);
void releaseJob(scheduler::Commands commands, const Job& job);

/// Makes the resource that the call's path names, below `parentId`. Refuses a bad name.
Resource newResource(const Call& call, const std::string& parentId, std::string_view collection);
/// An id for its pool or Batch job, never used before.
std::string newBatchId(const Call& call, const Resource& resource);

/// Refuses a member of a body's `properties` that its model lacks, and leaves a notice for those
/// that have no effect.
void checkProperties(const Call& call, const Value& properties);

/// `type` follows `Microsoft.BatchAI/`. `live` writes the properties that change.
Description describeResource(const Resource& resource, std::string_view type,
                             MemberWriter live = {}, std::optional<Time> deletingSince = {});
/// Answers 202, with an operation that succeeds once `awaited` has happened.
Response accepted(const Call& call, const Workspace& workspace, Awaited awaited = {});

}  // namespace batchite::api::management::batchai
