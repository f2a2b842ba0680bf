#pragma once

#include "hpc/job.hpp"
#include "hpc/process.hpp"
#include "hpc/syntax/file_pattern.hpp"

namespace batchite::hpc {

/// One `srun` within a job's nodes. They are all this machine, so its tasks are local processes.
struct Step {
  JobDescription options;  ///< Its tasks, files and folder.
  Words command;
  Words nodes;
  PatternValues values;
  Variables variables;
};

/// Returns the highest exit code of its tasks, which is 128 + n for signal n.
int runStep(const Step& step);

/// Replaces this process with the command, in the job's folder and with its files. If that fails,
/// says why and exits.
[[noreturn]] void becomeProgram(Words command, const Variables& variables,
                                const JobDescription& job, const PatternValues& values);
/// Empties the job's output files, unless it appends. Tasks that share one all append to it.
void startOutputFiles(const JobDescription& job, const PatternValues& values);

}  // namespace batchite::hpc
