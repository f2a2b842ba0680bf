#include "emulator/supervisor/serving.hpp"

#include <array>
#include <csignal>
#include <cstdlib>

#include <poll.h>
#include <sys/signalfd.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "emulator/supervisor/keepers.hpp"
#include "emulator/supervisor/request_text.hpp"

namespace batchite::supervisor {

void serveRequests(const Role& role) {
  sigset_t signals;
  ::sigfillset(&signals);
  ::sigprocmask(SIG_SETMASK, &signals, nullptr);
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);

  std::array<pollfd, 3> watched{{
      {.fd = requestDescriptor, .events = POLLIN},
      {.fd = ::signalfd(-1, &signals, SFD_CLOEXEC | SFD_NONBLOCK), .events = POLLIN},
      // A fork of the host program would hold the socket open after the host's death.
      {.fd = static_cast<int>(::syscall(__NR_pidfd_open, ::getppid(), 0)), .events = POLLIN},
  }};
  const auto& [requests, childEnded, parentEnded] = watched;
  while (parentEnded.revents == 0) {
    const int ready =
        ::poll(watched.data(), watched.size(), hasKeepers() ? static_cast<int>(tick.count()) : -1);
    if (ready == 0) dismissStandingKeepers();
    if (ready == 0 && role.tick != nullptr) role.tick();
    if (ready <= 0) continue;
    if (childEnded.revents != 0) {
      signalfd_siginfo signal{};
      readExactly(childEnded.fd, &signal, sizeof signal);
      reapChildren(role.owns, role.onOwnChildEnded);
    }
    if (requests.revents == 0) continue;
    Request request;
    const auto text = receive(request);
    if (!text || !role.serve(request, text.get())) return;
  }
}

void serveRun(const Request& request, char* text) {
  if (request.action == Action::kill) {
    killKeeper(request.run);
  } else {
    launchKeeper(request, text);
  }
}

}  // namespace batchite::supervisor
