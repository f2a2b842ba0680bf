// The supervisor stands between the emulator and its tasks, so that no task outlives the emulator
// and the program that hosts the emulator need not reap, adopt or handle anything.
//
//   emulator -> supervisor -> one keeper for each run -> the command and its descendants

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <cstdlib>
#include <span>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "emulator/supervisor/children.hpp"
#include "emulator/supervisor/keeper.hpp"
#include "emulator/supervisor/protocol.hpp"
#include "emulator/supervisor/remove_tree.hpp"

namespace batchite::supervisor {
namespace {

/// The live keepers. Its arrays are fixed because growing ones would need libstdc++.
class Keepers {
 public:
  void launch(const Request& request, char* text) {
    const pid_t supervisor = ::getpid();
    errno = EAGAIN;
    const pid_t keeper = count_ < capacity ? ::fork() : -1;
    if (keeper == 0) {
      keepRun(request, text, supervisor);
      ::_exit(0);
    }
    if (keeper < 0) {
      sendReport({.run = request.run, .event = Event::setupFailed, .code = errno});
      return;
    }
    processes_[count_] = keeper;
    runs_[count_++] = {.id = request.run};
  }

  void kill(std::uint64_t run) {
    const std::span runs(runs_.data(), count_);
    const auto found = std::ranges::find(runs, run, &Run::id);
    if (found == runs.end()) {
      sendReport({.run = run, .event = Event::killFinished});
      return;
    }
    found->killed = true;
    ::kill(processes_[found - runs.begin()], SIGTERM);
  }

  void reap() {
    int status = 0;
    for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      const auto found = std::ranges::find(processes(), child);
      if (found == processes().end()) continue;
      const Run run = take(found - processes().begin());
      if (status != 0) {
        endDescendants(processes());
        sendReport({.run = run.id, .event = Event::keeperLost});
      }
      if (run.killed) sendReport({.run = run.id, .event = Event::killFinished});
    }
  }

 private:
  static constexpr std::size_t capacity = 65'536;

  struct Run {
    std::uint64_t id = 0;
    bool killed = false;
  };

  [[nodiscard]] std::span<const pid_t> processes() const { return {processes_.data(), count_}; }

  Run take(std::size_t index) {
    const Run run = runs_[index];
    --count_;
    runs_[index] = runs_[count_];
    processes_[index] = processes_[count_];
    return run;
  }

  std::size_t count_ = 0;
  std::array<pid_t, capacity> processes_{};
  std::array<Run, capacity> runs_{};
};

/// Returns false when there will be no more.
bool serveRequest(Keepers& keepers) {
  Request request;
  if (!readExactly(requestDescriptor, &request, sizeof request)) return false;
  if (request.action == Action::kill) {
    keepers.kill(request.run);
    return true;
  }
  auto* text = static_cast<char*>(std::malloc(request.textBytes));
  if (text == nullptr) std::abort();
  const bool complete = readExactly(requestDescriptor, text, request.textBytes);
  if (complete) keepers.launch(request, text);
  std::free(text);
  return complete;
}

void serveUntilEmulatorEnds() {
  sigset_t signals;
  ::sigfillset(&signals);
  ::sigprocmask(SIG_SETMASK, &signals, nullptr);
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);

  std::array<pollfd, 3> watched{{
      {.fd = requestDescriptor, .events = POLLIN},
      {.fd = ::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), .events = POLLIN},
      // A fork of the host program would hold the socket open after the host's death.
      {.fd = static_cast<int>(::syscall(SYS_pidfd_open, ::getppid(), 0)), .events = POLLIN},
  }};
  const auto& [requests, childEnded, hostEnded] = watched;

  static Keepers keepers;
  while (hostEnded.revents == 0) {
    if (::poll(watched.data(), watched.size(), -1) < 0) continue;
    if (childEnded.revents != 0) {
      signalfd_siginfo signal{};
      readExactly(childEnded.fd, &signal, sizeof signal);
      keepers.reap();
    }
    if (requests.revents != 0 && !serveRequest(keepers)) return;
  }
}

}  // namespace
}  // namespace batchite::supervisor

int main() {
  using namespace batchite::supervisor;
  const char* scratch = std::getenv(scratchVariable);
  if (scratch == nullptr || ::chdir("/") != 0) return EXIT_FAILURE;
  ::close(imageDescriptor);
  ::fcntl(reportDescriptor, F_SETFD, FD_CLOEXEC);
  ::umask(022);
  // Without "batchite" in its name, it survives `pkill -9 batchite` to clean up.
  ::prctl(PR_SET_NAME, "task-supervisor");
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);

  serveUntilEmulatorEnds();
  endDescendants();
  removeTree(AT_FDCWD, scratch);
}
