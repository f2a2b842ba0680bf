#pragma once

#include <vector>

#include "api/batch/model/value.hpp"
#include "scheduler/records/job.hpp"

namespace batchite::api::batch {

// From validated bodies to the scheduler's tasks. Each function also writes into its argument the
// defaults that depend on other properties, so that they are echoed.

/// Shares its details with `neighbour` if they are the same, as they mostly are in a collection.
scheduler::TaskSpec readTask(Value task, int jobRetries,
                             const scheduler::TaskSpec* neighbour = nullptr);
scheduler::JobManager readJobManager(Value& task, int jobRetries);
/// A start, preparation or release task.
scheduler::SpecialTask readSpecialTask(Value& task, int jobRetries);

scheduler::Constraints readConstraints(const Value& constraints, int jobRetries);
/// `inTaskRoot` is for a multi-instance task's common files.
std::vector<scheduler::ResourceFile> readResourceFiles(const Value& files, bool inTaskRoot = false);
std::vector<scheduler::PackageReference> readPackageReferences(const Value& references);
NameValues readNameValues(const Value& list);

}  // namespace batchite::api::batch
