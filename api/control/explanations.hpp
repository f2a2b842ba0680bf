#pragma once

#include <functional>
#include <string>

#include "api/control/call.hpp"
#include "scheduler/why/explanations.hpp"

namespace batchite::api::control {

void writeExplanation(JsonWriter& json, const scheduler::Explanation& explanation);

/// `[Code] Cause. Cure.`
std::string inOneLine(const scheduler::Explanation& explanation);

/// Reads what the commands that are to blame wrote to `stderr.txt`, and replies with what `answer`
/// makes of the result. `answer` may run on another thread.
void answerWithErrorOutput(Host& host, scheduler::Explanations explanations,
                           std::function<Response(const scheduler::Explanations&)> answer,
                           const Reply& reply);

}  // namespace batchite::api::control
