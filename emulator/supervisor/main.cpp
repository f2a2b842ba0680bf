// The supervisor stands between the emulator and its tasks, so that no task outlives the emulator
// and the program that hosts the emulator need not reap, adopt or handle anything.
//
//   emulator -> supervisor -> one keeper for each run -> the command and its descendants

#include <array>
#include <csignal>
#include <cstdlib>

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "emulator/supervisor/children.hpp"
#include "emulator/supervisor/keepers.hpp"
#include "emulator/supervisor/protocol.hpp"
#include "emulator/supervisor/remove_tree.hpp"

namespace batchite::supervisor {
namespace {

/// Returns false when there will be no more.
bool serveRequest() {
  Request request;
  if (!readExactly(requestDescriptor, &request, sizeof request)) return false;
  if (request.action == Action::kill) {
    killKeeper(request.run);
    return true;
  }
  auto* text = static_cast<char*>(std::malloc(request.textBytes));
  if (text == nullptr) std::abort();
  const bool complete = readExactly(requestDescriptor, text, request.textBytes);
  if (complete) launchKeeper(request, text);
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

  while (hostEnded.revents == 0) {
    if (::poll(watched.data(), watched.size(), -1) < 0) continue;
    if (childEnded.revents != 0) {
      signalfd_siginfo signal{};
      readExactly(childEnded.fd, &signal, sizeof signal);
      reapKeepers();
    }
    if (requests.revents != 0 && !serveRequest()) return;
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
  stopKeepers();
  endDescendants();
  removeTree(AT_FDCWD, scratch);
}
