#pragma once

#include <memory>
#include <string>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

// The ways in which a run can end, in Azure's words.

RunResult failedWith(Problem problem);
RunResult exitedWith(int exitCode);
Problem launchProblem(const Run& run, LaunchFault fault, const std::string& reason);
/// The failure of a task that was ended on purpose.
std::shared_ptr<const Problem> endedByUser();

}  // namespace batchite::scheduler
