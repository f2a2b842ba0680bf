#pragma once

#include <cstdint>

#include <sys/types.h>

#include "emulator/supervisor/protocol.hpp"

namespace batchite::supervisor {

// The supervisor's live keepers. It must block `SIGCHLD`.

void launchKeeper(const Request& request, char* text);
/// `Event::killFinished` follows once the run's processes are gone.
void killKeeper(std::uint64_t run);
/// Reaps every child that has ended. Children that are `owned` are not mistaken for the orphans of
/// a run whose keeper died.
void reapChildren(bool (*owned)(pid_t), void (*onOwnedEnded)(pid_t));
/// Tells the reusable keepers to exit once they are idle.
void dismissStandingKeepers();
bool hasKeepers();
/// Whether any of them has a process to keep.
bool hasRuns();
/// For a fork that is to have keepers of its own.
void forgetKeepers();
/// Tells them all to end their runs, and gives them some time to clean up.
void stopKeepers();

}  // namespace batchite::supervisor
