#pragma once

#include <memory>
#include <vector>

#include "api/batch/model/value.hpp"
#include "scheduler/records/job.hpp"

namespace batchite::api::batch {

// The functions here and in the other `*_spec` files convert both requests and stored rows. So they
// refuse nothing, and do not assume that the `*_input` rules hold. They write into their argument
// the defaults that depend on other properties, so that those are echoed.

/// `neighbour` is the task that was added just before, which is usually much the same. To save
/// memory, the result shares its details and stores only the differences.
scheduler::TaskSpec toTaskSpec(Value task, int jobRetries,
                               const scheduler::TaskSpec* neighbour = nullptr);
/// Call it before copying `spec` for a task that differs only in id and command line. The copies
/// then share everything else.
void prepareToRepeat(scheduler::TaskSpec& spec);
/// The task as the client sent it, without its id, command line, constraints and slots.
std::shared_ptr<const Value> documentOf(const scheduler::TaskSpec& spec);

scheduler::JobManager toJobManager(Value& task, int jobRetries);
/// Converts a start, preparation or release task. Returns null if `given` is null.
std::shared_ptr<const scheduler::SpecialTask> toSpecialTask(Value* given, int jobRetries);

scheduler::Constraints toConstraints(const Value& constraints, int jobRetries);
std::vector<scheduler::PackageReference> toPackageReferences(const Value& references);
NameValues toNameValues(const Value& list);

}  // namespace batchite::api::batch
