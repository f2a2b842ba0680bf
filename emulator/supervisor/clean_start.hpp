#pragma once

#include <csignal>
#include <cstring>

#include <spawn.h>

namespace batchite::supervisor {

/// Starts a process in a session of its own, so without a terminal, with no signal blocked or
/// ignored.
class CleanStart {
 public:
  CleanStart() {
    ::posix_spawnattr_init(&attributes_);
    ::posix_spawnattr_setflags(&attributes_,
                               POSIX_SPAWN_SETSID | POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETSIGDEF);
    sigset_t signals;
    ::sigemptyset(&signals);
    ::posix_spawnattr_setsigmask(&attributes_, &signals);
    // `sigfillset` leaves out glibc's own two signals, which the child would then ignore.
    std::memset(&signals, 0xff, sizeof signals);
    ::posix_spawnattr_setsigdefault(&attributes_, &signals);
  }
  CleanStart(const CleanStart&) = delete;
  CleanStart& operator=(const CleanStart&) = delete;
  ~CleanStart() { ::posix_spawnattr_destroy(&attributes_); }

  [[nodiscard]] const posix_spawnattr_t* get() const { return &attributes_; }

 private:
  posix_spawnattr_t attributes_{};
};

}  // namespace batchite::supervisor
