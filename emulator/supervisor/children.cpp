#include "emulator/supervisor/children.hpp"

#include <algorithm>
#include <array>
#include <climits>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include <dirent.h>
#include <sys/syscall.h>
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

/// Returns whether `process` was a child that has now ended, or soon will.
bool endIfChild(pid_t process) {
  // Only we can reap a child, so its id cannot pass to a stranger before the signal.
  const pid_t reaped = ::waitpid(process, nullptr, WNOHANG);
  if (reaped != 0) return reaped > 0;
  // One signal kills a whole process group, however fast it forks.
  const pid_t group = ::getpgid(process);
  if (group > 1 && group != ::getpgrp()) ::kill(-group, SIGKILL);
  return ::kill(process, SIGKILL) == 0;
}

bool endChildren(std::initializer_list<bool (*)(pid_t)> spared) {
  bool found = false;
  const auto visit = [&](const char* number) {
    const auto process = static_cast<pid_t>(std::strtol(number, nullptr, 10));
    const bool isSpared = std::ranges::any_of(spared, [&](auto names) { return names(process); });
    if (process > 0 && !isSpared) found |= endIfChild(process);
  };
  if (FILE* children = std::fopen("/proc/thread-self/children", "re")) {
    std::array<char, 16> number{};
    while (std::fscanf(children, "%15s", number.data()) == 1) visit(number.data());
    std::fclose(children);
  } else if (DIR* processes = ::opendir("/proc")) {
    // Not every kernel lists a process's children, so this tries each process there is.
    while (const dirent* entry = ::readdir(processes)) visit(entry->d_name);
    ::closedir(processes);
  }
  return found;
}

}  // namespace

void closeFrom(int first) {
  if (::syscall(__NR_close_range, first, UINT_MAX, 0) == 0) return;
  // That call is from Linux 5.9.
  DIR* listing = ::opendir("/proc/self/fd");
  if (listing == nullptr) return;
  while (const dirent* entry = ::readdir(listing)) {
    const auto number = static_cast<int>(std::strtol(entry->d_name, nullptr, 10));
    if (number >= first && number != ::dirfd(listing)) ::close(number);
  }
  ::closedir(listing);
}

int awaitSignal(std::initializer_list<int> signals, const timespec* timeout) {
  sigset_t set;
  ::sigemptyset(&set);
  for (const int signal : signals) ::sigaddset(&set, signal);
  return ::sigtimedwait(&set, nullptr, timeout);
}

bool hasLivingChildren() {
  pid_t reaped = 1;
  while (reaped > 0) reaped = ::waitpid(-1, nullptr, WNOHANG);
  return reaped == 0;
}

void endDescendants(std::initializer_list<bool (*)(pid_t)> spared) {
  const timespec pause{.tv_sec = 0, .tv_nsec = 20'000'000};
  const std::time_t deadline = monotonicSeconds() + patienceSeconds;
  // When a child dies, we adopt its children, so repeat. Most runs leave no process, and skip the
  // search.
  while ((spared.size() > 0 || hasLivingChildren()) && endChildren(spared) &&
         monotonicSeconds() < deadline) {
    awaitSignal({SIGCHLD}, &pause);
  }
}

}  // namespace batchite::supervisor
