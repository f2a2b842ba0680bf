#pragma once

#include <string_view>

#include "hpc/job.hpp"
#include "hpc/syntax/arguments.hpp"

// From a command line and a script to a `JobRequest`. PBS's and LSF's options are put into Slurm's
// words first, so that one function gives them their meaning.

namespace batchite::hpc {

Arguments parseSubmitArguments(Submitter submitter, const Words& words);

/// Options on the command line win over the script's. `script` is as it was saved, and is empty for
/// `srun`. Throws `Refusal`, with the line.
JobRequest parseJobRequest(Submitter submitter, const Options& commandLine,
                           std::string_view script);

}  // namespace batchite::hpc
