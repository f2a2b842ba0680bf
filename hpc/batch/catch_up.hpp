#pragma once

#include <string_view>

#include "hpc/batch/client.hpp"

namespace batchite::hpc {

/// Enables the jobs whose dependencies are met, and wakes the pools that are short of nodes. Each
/// job's release task does this, and so do the commands. It keeps no state, and any number may run
/// at once. `newWork` names a partition that has just been given a job.
void catchUp(BatchClient& client, std::string_view newWork = {});

}  // namespace batchite::hpc
