#pragma once

#include <memory>

#include "scheduler/records/run.hpp"

namespace batchite::scheduler {

// The ways in which a run can end, in Azure's words.

RunResult failedWith(Problem problem);
RunResult exitedWith(int exitCode);
RunResult timedOut(const Run& run);
RunResult resultOf(const Run& run, const ProcessEnded& ended);
/// The failure of a task that was ended on purpose.
std::shared_ptr<const Problem> endedByUser();

}  // namespace batchite::scheduler
