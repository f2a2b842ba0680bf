#pragma once

#include <cstdint>

#include "emulator/supervisor/protocol.hpp"

namespace batchite::supervisor {

// The supervisor's live keepers. It must block `SIGCHLD`.

void launchKeeper(const Request& request, char* text);
/// `Event::killFinished` follows once the run's processes are gone.
void killKeeper(std::uint64_t run);
void reapKeepers();
/// Tells them all to end their runs, and gives them some time to clean up.
void stopKeepers();

}  // namespace batchite::supervisor
