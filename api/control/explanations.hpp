#pragma once

#include <functional>
#include <string>

#include "api/control/call.hpp"
#include "api/control/query.hpp"
#include "scheduler/why/explanations.hpp"

namespace batchite::api::control {

/// Of the job, task or pool that the query names, or else of all that is stuck.
scheduler::Explanations explainSubject(const scheduler::Account& account, const Query& query);

void writeExplanation(JsonWriter& json, const scheduler::Explanation& explanation);

/// `[Code] Cause. Cure.`
std::string inOneLine(const scheduler::Explanation& explanation);

/// Reads what the commands that are to blame wrote to `stderr.txt`, and replies with what `answer`
/// makes of the result. `answer` may run on another thread.
void answerWithErrorOutput(Host& host, scheduler::Explanations explanations,
                           std::function<Response(const scheduler::Explanations&)> answer,
                           const Reply& reply);

}  // namespace batchite::api::control
