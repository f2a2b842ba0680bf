#pragma once

#include <cstddef>
#include <cstdint>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "scheduler/records/job.hpp"

namespace batchite::scheduler {

// A blocked task waits on one thing at a time, and moves on when that is satisfied: an id, or the
// largest aligned block of numbers that its range holds. A range is at most 62 such blocks. So the
// work for a task is in proportion to its list, in whatever order the others complete.

/// Enters the task among its job's dependents if it has a dependency left. Returns whether it has.
bool blockOnNextDependency(Task& task);

/// Records that the task satisfies its dependents. Returns those that have no dependency left,
/// oldest first. They have been removed from `Job::dependents`.
std::vector<Task*> satisfyDependents(const Task& task);

/// A task's id, or one number of a range, which any spelling of that number satisfies.
using Dependency = std::variant<std::string_view, std::int64_t>;

/// Up to `most` of a blocked task's unsatisfied dependencies. The first is among those it waits on.
std::vector<Dependency> unmetDependencies(const Task& task, std::size_t most);

/// Only the recording, for a job that is being restored.
void noteSatisfied(Job& job, const std::string& taskId);

}  // namespace batchite::scheduler
