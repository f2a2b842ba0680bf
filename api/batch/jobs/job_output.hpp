#pragma once

#include "api/batch/listing.hpp"

namespace batchite::api::batch {

void writeJob(JsonWriter& json, const Call& call, const scheduler::Job& job);
extern const Listing<scheduler::Job> jobListing;
extern const Listing<scheduler::Job> scheduledJobListing;

/// For the call's job.
extern const Listing<scheduler::JobOnNode> preparationListing;

void writeTaskCounts(JsonWriter& json, const scheduler::Job& job);

}  // namespace batchite::api::batch
