#pragma once

#include <csignal>

namespace batchite::emulator {

/// For each thread that the emulator starts: the host program's signals are for its own threads.
inline void blockAllSignals() {
  sigset_t all;
  sigfillset(&all);
  pthread_sigmask(SIG_BLOCK, &all, nullptr);
}

}  // namespace batchite::emulator
