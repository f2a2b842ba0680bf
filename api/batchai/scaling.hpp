#pragma once

#include "api/batchai/records.hpp"

// A cluster's scale settings, as its pool's formula or target.

namespace batchite::api::management::batchai {

ScaleSettings readScaleSettings(const Value& given);
void writeScaleSettings(JsonWriter& json, const ScaleSettings& settings);

/// Brings the pool into line with the cluster's settings. Unlike the data plane's calls, this works
/// in the middle of a resize, and however recent the last change.
void applyScaleSettings(scheduler::Commands commands, const Cluster& cluster);

}  // namespace batchite::api::management::batchai
