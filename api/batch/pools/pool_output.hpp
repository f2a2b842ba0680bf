#pragma once

#include "api/batch/listing.hpp"

namespace batchite::api::batch {

void writePool(JsonWriter& json, const Call& call, const scheduler::Pool& pool);
extern const Listing<scheduler::Pool> poolListing;
extern const Listing<scheduler::Pool> nodeCountListing;

scheduler::Problem problemOf(const autoscale::FormulaError& error);
void writeAutoScaleRun(JsonWriter& json, const scheduler::AutoScaleRun& run);
/// The `usageStats` of one pool, or of all.
void writeUsageStatistics(JsonWriter& json, Time start, Time now, double dedicatedCoreHours);

}  // namespace batchite::api::batch
