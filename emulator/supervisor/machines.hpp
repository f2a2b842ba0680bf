#pragma once

#include <sys/types.h>

#include "emulator/supervisor/protocol.hpp"

// The supervisor's machines. Each has a first process, which is number 1 among that machine's
// processes and launches its runs. When that one ends, the kernel ends all the others.

namespace batchite::supervisor {

/// Starts or halts the request's machine, or hands the request to it.
void serveOnMachine(const Request& request, char* text);
bool isMachine(pid_t process);
void reportMachineEnd(pid_t process);

}  // namespace batchite::supervisor
