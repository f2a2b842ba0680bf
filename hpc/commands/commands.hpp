#pragma once

#include <filesystem>

#include "hpc/process.hpp"
#include "hpc/syntax/words.hpp"

// Each takes the words after its name, and returns its exit code or throws `Refusal`.

namespace batchite::hpc {

int sbatch(const Voice& voice, const Words& words);
int srun(const Voice& voice, const Words& words);
int qsub(const Voice& voice, const Words& words);
int bsub(const Voice& voice, const Words& words);
int squeue(const Voice& voice, const Words& words);
int sinfo(const Voice& voice, const Words& words);
int sacct(const Voice& voice, const Words& words);
int scancel(const Voice& voice, const Words& words);
int scontrol(const Voice& voice, const Words& words);

/// What a job's tasks and its release task run.
int runTask(const Voice& voice, const Words& words);
int runRelease(const Voice& voice, const Words& words);

/// Links each command's name to this program. Makes none if any would replace another file.
void makeLinks(const std::filesystem::path& folder);

}  // namespace batchite::hpc
