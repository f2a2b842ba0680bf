#pragma once

#include <sys/types.h>

namespace batchite::supervisor {

/// For a subreaper that blocks `SIGCHLD`: kills and reaps all its descendants, except the children
/// that are `spared` and theirs. It gives up on those it has no right to kill, or that will not
/// die.
void endDescendants(bool (*spared)(pid_t) = nullptr);

}  // namespace batchite::supervisor
