#pragma once

#include "api/batch/call.hpp"

namespace batchite::api::batch {

/// Answers at once, as Azure does, and uploads the node's events in the background.
Response uploadNodeLogs(const Call& call);

}  // namespace batchite::api::batch
