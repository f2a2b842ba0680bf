#pragma once

#include "api/batch/call.hpp"

namespace batchite::api::batch {

/// Answers an authenticated request to the Batch data plane, or throws a `BatchError`.
void handle(Call call, const Reply& reply);

}  // namespace batchite::api::batch
