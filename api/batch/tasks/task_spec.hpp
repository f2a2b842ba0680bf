#pragma once

#include <memory>
#include <vector>

#include "api/batch/model/value.hpp"
#include "scheduler/records/job.hpp"

namespace batchite::api::batch {

// Conversion, here and in the other `*_spec` files, serves requests and stored rows alike. So it
// refuses nothing and relies on no rule. It writes into its argument the defaults that depend on
// other properties, so that they are echoed.

/// Tasks are mostly like the one that was added before them. So it shares the details of that
/// `neighbour`, and keeps only how it differs.
scheduler::TaskSpec toTaskSpec(Value task, int jobRetries,
                               const scheduler::TaskSpec* neighbour = nullptr);
/// Call it before copying `spec` for a task that differs only in id and command line. The copies
/// then share everything else.
void prepareToRepeat(scheduler::TaskSpec& spec);
/// What the client sent, but for the members that `spec` has.
std::shared_ptr<const Value> documentOf(const scheduler::TaskSpec& spec);

scheduler::JobManager toJobManager(Value& task, int jobRetries);
/// A start, preparation or release task. Null for null.
std::shared_ptr<const scheduler::SpecialTask> toSpecialTask(Value* given, int jobRetries);

scheduler::Constraints toConstraints(const Value& constraints, int jobRetries);
std::vector<scheduler::PackageReference> toPackageReferences(const Value& references);
NameValues toNameValues(const Value& list);

}  // namespace batchite::api::batch
