#pragma once

#include <array>
#include <string_view>

#include "scheduler/records/task.hpp"

namespace batchite::api::control {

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

}  // namespace batchite::api::control
