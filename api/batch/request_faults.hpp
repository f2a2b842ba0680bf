#pragma once

#include <functional>

#include "api/batch/call.hpp"
#include "api/http/message.hpp"

namespace batchite::api {

/// Lets `serve` answer a routed call, except as the faults in force say: they may hold the answer
/// back, replace it, or keep `serve` from running at all.
void serveWithFaults(const batch::Call& call, Reply reply,
                     const std::function<void(const Reply&)>& serve);

}  // namespace batchite::api
