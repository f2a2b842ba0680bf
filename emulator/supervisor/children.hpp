#pragma once

#include <span>

#include <sys/types.h>

namespace batchite::supervisor {

/// For a subreaper that blocks `SIGCHLD`: kills and reaps all its descendants, except the children
/// in `spared` and theirs. It gives up on those it has no right to kill, or that will not die.
void endDescendants(std::span<const pid_t> spared = {});

}  // namespace batchite::supervisor
