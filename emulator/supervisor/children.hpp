#pragma once

#include <ctime>
#include <initializer_list>

#include <sys/types.h>

namespace batchite::supervisor {

/// Closes this descriptor and all above it, which a new process has inherited.
void closeFrom(int first);

/// Waits for one of `signals`, which are blocked, and returns it; or -1 on time-out.
int awaitSignal(std::initializer_list<int> signals, const timespec* timeout = nullptr);

/// Reaps the children that have ended, and tells whether any lives.
bool hasLivingChildren();

/// For a subreaper that blocks `SIGCHLD`: kills and reaps all its descendants, except the children
/// that one of `spared` names, and theirs. It gives up on those it has no right to kill, or that
/// will not die.
void endDescendants(std::initializer_list<bool (*)(pid_t)> spared = {});

}  // namespace batchite::supervisor
