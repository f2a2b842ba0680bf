#pragma once

#include "api/batch/listing.hpp"

namespace batchite::api::batch {

void writePool(JsonWriter& json, const Call& call, const scheduler::Pool& pool);
extern const Listing<scheduler::Pool> poolListing;
extern const Listing<scheduler::Pool> nodeCountListing;

void writeAutoScaleRun(JsonWriter& json, const scheduler::AutoScaleRun& run);
/// The members of the statistics of one pool, or of all.
void writePoolStatistics(JsonWriter& json, const Call& call, const std::string& path, Time start,
                         double dedicatedCoreHours);

}  // namespace batchite::api::batch
