#include "emulator/supervisor/children.hpp"

#include <algorithm>
#include <csignal>
#include <cstdlib>
#include <ctime>

#include <dirent.h>
#include <sys/wait.h>
#include <unistd.h>

namespace batchite::supervisor {
namespace {

constexpr std::time_t patienceSeconds = 10;

std::time_t monotonicSeconds() {
  timespec now{};
  ::clock_gettime(CLOCK_MONOTONIC, &now);
  return now.tv_sec;
}

/// Reaps the children that have ended, and returns whether any is left.
bool reapAndCheckForMore() {
  pid_t reaped = 1;
  while (reaped > 0) reaped = ::waitpid(-1, nullptr, WNOHANG);
  return reaped == 0;
}

/// Returns whether `process` was a child that has now ended, or soon will.
bool endIfChild(pid_t process) {
  // Only we can reap a child, so its id cannot pass to a stranger before the signal.
  const pid_t reaped = ::waitpid(process, nullptr, WNOHANG);
  if (reaped != 0) return reaped > 0;
  // A group dies at one stroke, however fast it forks.
  const pid_t group = ::getpgid(process);
  if (group > 1 && group != ::getpgrp()) ::kill(-group, SIGKILL);
  return ::kill(process, SIGKILL) == 0;
}

/// Not every kernel lists a process's children, so this tries each process there is.
bool endChildren(std::span<const pid_t> spared) {
  DIR* processes = ::opendir("/proc");
  if (processes == nullptr) return false;
  bool found = false;
  while (const dirent* entry = ::readdir(processes)) {
    const auto process = static_cast<pid_t>(std::strtol(entry->d_name, nullptr, 10));
    if (process > 0 && std::ranges::find(spared, process) == spared.end()) {
      found |= endIfChild(process);
    }
  }
  ::closedir(processes);
  return found;
}

}  // namespace

void endDescendants(std::span<const pid_t> spared) {
  sigset_t childEnded;
  ::sigemptyset(&childEnded);
  ::sigaddset(&childEnded, SIGCHLD);
  const timespec pause{.tv_sec = 0, .tv_nsec = 20'000'000};
  const std::time_t deadline = monotonicSeconds() + patienceSeconds;
  // Each death hands us the next generation. Most runs leave nothing, and so cost no search.
  while ((!spared.empty() || reapAndCheckForMore()) && endChildren(spared) &&
         monotonicSeconds() < deadline) {
    ::sigtimedwait(&childEnded, nullptr, &pause);
  }
}

}  // namespace batchite::supervisor
