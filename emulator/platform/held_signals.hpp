#pragma once

#include <csignal>
#include <initializer_list>

namespace batchite::emulator {

/// Signals that a program waits for, in place of handling them. Make it before any thread starts,
/// so that all inherit the block. It is for the command line alone, never for the libraries.
class HeldSignals {
 public:
  struct Signal {
    int number = 0;
    bool cameFromKeyboard = false;
  };

  explicit HeldSignals(std::initializer_list<int> signals) {
    sigemptyset(&held_);
    for (const int signal : signals) sigaddset(&held_, signal);
    // Under `nohup` a hang-up is ignored, and blocking it would bring it back.
    struct sigaction hangUp{};
    sigaction(SIGHUP, nullptr, &hangUp);
    if (hangUp.sa_handler == SIG_IGN) sigdelset(&held_, SIGHUP);

    sigset_t blocked = held_;
    sigaddset(&blocked, SIGPIPE);  // A reader of the log that goes away must not end the emulator.
    pthread_sigmask(SIG_BLOCK, &blocked, nullptr);
  }

  /// Waits for the next of them.
  Signal await() const {
    siginfo_t signal{};
    while (sigwaitinfo(&held_, &signal) < 0) {
      // It is interrupted when the program is stopped and continued.
    }
    const int number = signal.si_signo;
    return {number, signal.si_code == SI_KERNEL && (number == SIGINT || number == SIGQUIT)};
  }

 private:
  sigset_t held_{};
};

}  // namespace batchite::emulator
