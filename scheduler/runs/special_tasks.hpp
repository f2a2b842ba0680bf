#pragma once

#include <functional>
#include <memory>

#include "scheduler/account.hpp"

namespace batchite::scheduler {

/// Runs a start, preparation or release task, with its retries, recording it in `state`.
void runSpecialTask(Account& account, RunKind kind, Node& node, Job* job,
                    const std::shared_ptr<const SpecialTask>& task, SpecialRun& state,
                    const std::function<void()>& onDone);
/// Ends it as a failure if it is still running. `onDone` is not called.
void killSpecialTask(Account& account, SpecialRun& state);

}  // namespace batchite::scheduler
