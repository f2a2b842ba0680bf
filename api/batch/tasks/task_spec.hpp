#pragma once

#include <vector>

#include "api/batch/model/value.hpp"
#include "scheduler/records/job.hpp"

namespace batchite::api::batch {

// Conversion, here and in the other `*_spec` files, serves requests and stored rows alike. So it
// refuses nothing and relies on no rule. It writes into its argument the defaults that depend on
// other properties, so that they are echoed.

/// Shares its details with `neighbour` if they are the same, as they mostly are in a collection.
scheduler::TaskSpec toTaskSpec(Value task, int jobRetries,
                               const scheduler::TaskSpec* neighbour = nullptr);
scheduler::JobManager toJobManager(Value& task, int jobRetries);
/// A start, preparation or release task. Null for null.
std::shared_ptr<const scheduler::SpecialTask> toSpecialTask(Value* given, int jobRetries);

scheduler::Constraints toConstraints(const Value& constraints, int jobRetries);
std::vector<scheduler::PackageReference> toPackageReferences(const Value& references);
NameValues toNameValues(const Value& list);

}  // namespace batchite::api::batch
