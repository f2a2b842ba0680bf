#pragma once

#include <array>
#include <string>
#include <string_view>

#include "api/control/call.hpp"
#include "scheduler/errors.hpp"

// What `batchite status`, `batchite logs` and the dashboard show. Each answer is bounded, is worked
// out when it is asked for, and changes nothing.

namespace batchite::api::control {

// summaries.cpp
void viewStatus(const Call& call);
void viewTotals(const Call& call);
void viewPools(const Call& call);
void viewPool(const Call& call);
void viewJobs(const Call& call);
void viewJob(const Call& call);
void viewTasks(const Call& call);
void viewTask(const Call& call);

// troubles.cpp
/// What `why` answers, with one entry for each root cause and a pointer to the failed run's output.
void viewTroubles(const Call& call);

// requests.cpp
void viewRequests(const Call& call);
void viewRequest(const Call& call);

// timeline.cpp
void viewTimeline(const Call& call);

// scaling.cpp
void viewHistory(const Call& call);
void viewFormula(const Call& call);

// contents.cpp
void viewOutput(const Call& call);
/// Of the node's start task or, given a `job`, of that job's preparation task on the node.
void viewNodeOutput(const Call& call);
/// Passes a GET on to the Batch API. It is not logged, and no fault applies to it.
void viewBatchResource(const Call& call);

inline constexpr std::string_view startTaskDirectory = "startup";

inline constexpr std::array<std::string_view, 5> progressNames{"waiting", "blocked", "running",
                                                               "succeeded", "failed"};

/// One of `progressNames`. An `active` task is blocked if a dependency is unmet, its lifetime is
/// over or its job has ended. Otherwise it is waiting.
inline std::string_view progressOf(const scheduler::Task& task) {
  if (task.life.state == scheduler::TaskState::completed)
    return task.execution.failure ? "failed" : "succeeded";
  if (task.placed()) return "running";
  const bool blocked = task.wait == scheduler::Wait::dependency ||
                       task.wait == scheduler::Wait::expired || !task.job->live();
  return blocked ? "blocked" : "waiting";
}

inline const scheduler::Pool& poolInPath(const Call& call) {
  return findOrRefuse(call.host.account().pools, call.parameters.at(0), errors::poolNotFound);
}

inline const scheduler::Job& jobInPath(const Call& call) {
  return findOrRefuse(call.host.account().jobs, call.parameters.at(0), errors::jobNotFound);
}

inline const scheduler::Task& taskInPath(const Call& call) {
  return findOrRefuse(jobInPath(call).tasks, call.parameters.at(1), errors::taskNotFound);
}

/// Differs after each start, reset or restore, even if the clock and the records are the same.
inline std::string epochOf(const Call& call) {
  return std::to_string(call.host.journal().began.time_since_epoch().count());
}

}  // namespace batchite::api::control
