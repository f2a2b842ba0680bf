#pragma once

#include <string_view>

#include "hpc/batch/jobs.hpp"

// Batch's dependencies stay within one job, and cannot tell `afterok` from `afterany` for the same
// task. So a job that depends on others waits as a disabled job, and the first command or release
// task that sees them end enables it. With `aftercorr`, each task is instead added when it may
// start.

namespace batchite::hpc {

/// Enables the jobs whose dependencies are met, and wakes the pools that are short of nodes. Each
/// job's release task does this, and so do the commands. It keeps no state, and any number may run
/// at once. `newWork` names a partition that has just been given a job.
void catchUp(BatchClient& client, std::string_view newWork = {});

/// The same, as if this running element had ended in that state.
void catchUpAfter(BatchClient& client, int id, int index, JobState state);

}  // namespace batchite::hpc
