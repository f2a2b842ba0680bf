#pragma once

#include <initializer_list>
#include <string>
#include <string_view>

#include "api/batchai/records.hpp"
#include "api/management/long_operations.hpp"

// What Batch AI's four kinds of resource have in common.

namespace batchite::api::management::batchai {

scheduler::Account& batchAccount(const Call& call);

/// The one that the call's path names, below `parentId`. Refuses a bad name.
Resource newResource(const Call& call, const std::string& parentId, std::string_view collection);
/// An id for its pool or Batch job, never used before.
std::string newBatchId(const Call& call, const Resource& resource);

/// The body's `properties`, less their secrets. Refuses a member that is in neither list, and warns
/// of the `inert` ones.
Json echoProperties(const Call& call, const Json& body,
                    std::initializer_list<std::string_view> used,
                    std::initializer_list<std::string_view> inert);
/// Refuses a count that is missing or below `least`.
int countAt(const Json& body, const std::string& path, int least);

/// `type` follows `Microsoft.BatchAI/`.
Json describeResource(const Resource& resource, std::string_view type);
/// Answers 202, with an operation that succeeds once `awaited` has happened.
Response accepted(const Call& call, const Workspace& workspace, Awaited awaited = {});

}  // namespace batchite::api::management::batchai
