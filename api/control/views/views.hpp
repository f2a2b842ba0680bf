#pragma once

#include <array>
#include <string_view>

#include "api/control/call.hpp"
#include "scheduler/errors.hpp"

// What `batchite status`, `batchite logs` and the dashboard show. Each answer is bounded, is worked
// out when it is asked for, and changes nothing.

namespace batchite::api::control {

// summaries.cpp
void viewStatus(const Call& call);
void viewPools(const Call& call);
void viewPool(const Call& call);
void viewJobs(const Call& call);
void viewJob(const Call& call);
void viewTasks(const Call& call);

// timeline.cpp
void viewTimeline(const Call& call);

// scaling.cpp
void viewHistory(const Call& call);
void viewFormula(const Call& call);

// contents.cpp
void viewOutput(const Call& call);
/// A GET of the data plane, which neither the request log nor a fault sees.
void viewBatchResource(const Call& call);

inline constexpr std::array<std::string_view, 5> progressNames{"waiting", "blocked", "running",
                                                               "succeeded", "failed"};

/// One of those. Batch's `active` and `completed` each hide a difference that matters to a reader.
inline std::string_view progressOf(const scheduler::Task& task) {
  if (task.life.state == scheduler::TaskState::completed)
    return task.execution.failure ? "failed" : "succeeded";
  if (task.placed()) return "running";
  return task.wait == scheduler::Wait::dependency || task.wait == scheduler::Wait::expired
             ? "blocked"
             : "waiting";
}

inline const scheduler::Pool& poolInPath(const Call& call) {
  return findOrRefuse(call.host.account().pools, call.parameters.at(0), errors::poolNotFound);
}

inline const scheduler::Job& jobInPath(const Call& call) {
  return findOrRefuse(call.host.account().jobs, call.parameters.at(0), errors::jobNotFound);
}

}  // namespace batchite::api::control
