#pragma once

#include <atomic>

#include <sys/types.h>

#include "emulator/supervisor/protocol.hpp"

namespace batchite::supervisor {

/// The life of a keeper: a fork of the supervisor, with every signal blocked, that launches one
/// command and reports its end. It adopts the command's orphans, so a run's processes are exactly
/// its keeper's descendants. `SIGTERM`, or the supervisor's death, makes it end them.
/// Set-up steps come before the command, and the clean-up after it, however the run ends.
///
/// With `isIdle`, it sets that after each run that left nothing, and takes its next request.
void keepRuns(Request request, char* text, pid_t supervisor, std::atomic<bool>* isIdle);

}  // namespace batchite::supervisor
