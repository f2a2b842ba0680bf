#pragma once

#include "hpc/process.hpp"

namespace batchite::hpc {

/// Waits for a job to end. Returns the highest exit code of its elements; 1 for one that was
/// killed.
int awaitJob(int id);

/// From here on, Ctrl-C and the like are kept for `followJob`.
void holdInterrupts();

/// Copies a job's output to ours until it ends, and returns its exit code, or 128 + n for signal n.
/// An interrupt cancels it.
int followJob(const Voice& voice, int id);

}  // namespace batchite::hpc
