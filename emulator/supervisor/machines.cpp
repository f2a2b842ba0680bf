#include "emulator/supervisor/machines.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>
#include <sys/resource.h>
#include <sys/socket.h>
#include <unistd.h>

#include "emulator/supervisor/children.hpp"
#include "emulator/supervisor/keepers.hpp"
#include "emulator/supervisor/namespaces.hpp"
#include "emulator/supervisor/request_text.hpp"
#include "emulator/supervisor/serving.hpp"
#include "emulator/supervisor/views.hpp"

namespace batchite::supervisor {
namespace {

struct Slot {
  pid_t process = 0;
  int socket = -1;
};
Slot* slots = nullptr;
std::uint32_t slotCount = 0;

Slot& slotOf(std::uint32_t machine) {
  if (machine >= slotCount) {
    void* grown = std::realloc(slots, sizeof(Slot) * 2 * machine);
    if (grown == nullptr) std::abort();
    slots = static_cast<Slot*>(grown);
    while (slotCount < 2 * machine) slots[slotCount++] = {};
  }
  return slots[machine];
}

std::uint32_t numberOf(pid_t process) {
  for (std::uint32_t number = 1; number < slotCount; ++number) {
    if (slots[number].process == process) return number;
  }
  return 0;
}

bool serveInside(const Request& request, char* text) {
  if (request.action == Action::boot) return bootMachine(request, text);
  if (request.action == Action::makeView) {
    dismissStandingKeepers();
    makeView(request, text);
  } else if (request.action == Action::haltIfIdle) {
    if (!hasRuns() && !holdsTasksState()) return false;
    sendReport({.event = Event::answered, .code = EBUSY, .machine = request.machine});
  } else if (request.action == Action::refresh) {
    refreshViews();
    sendReport({.event = Event::answered, .machine = request.machine});
  } else {
    serveRun(request, text);
  }
  return true;
}

[[noreturn]] void beFirstProcess(int socket) {
  ::dup2(socket, requestDescriptor);
  closeFrom(reportDescriptor + 1);
  ::fcntl(requestDescriptor, F_SETFD, FD_CLOEXEC);
  ::prctl(PR_SET_NAME, "task-machine");
  forgetKeepers();
  // Without its FUSE server the machine has no system, so it ends, and the next run boots it anew.
  serveRequests({serveInside, isFuseServer, [](pid_t) { ::_exit(0); }, refreshViews});
  ::_exit(0);
}

/// Each machine takes one descriptor. Those are kept above the limit that tasks inherit.
int moveAboveLimit(int descriptor) {
  rlimit usersLimit{};
  ::getrlimit(RLIMIT_NOFILE, &usersLimit);
  const rlimit raised{usersLimit.rlim_max, usersLimit.rlim_max};
  constexpr rlim_t usual = 1024;
  if (usersLimit.rlim_cur > usual || ::setrlimit(RLIMIT_NOFILE, &raised) != 0) return descriptor;
  const int moved = ::fcntl(descriptor, F_DUPFD_CLOEXEC, usersLimit.rlim_cur);
  ::setrlimit(RLIMIT_NOFILE, &usersLimit);
  if (moved >= 0) ::close(descriptor);
  return moved >= 0 ? moved : descriptor;
}

/// An ordinary user is root in the machine's own user namespace.
bool mapToRoot(pid_t process) {
  std::array<char, 32> users{};
  std::array<char, 32> groups{};
  std::snprintf(users.data(), users.size(), "0 %u 1", ::geteuid());
  std::snprintf(groups.data(), groups.size(), "0 %u 1", ::getegid());
  return mapIds(process, users.data(), groups.data());
}

bool start(Slot& slot, const Request& request) {
  std::array<int, 2> ends{};
  if (::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0) return false;
  const pid_t process =
      forkWith(CLONE_NEWPID | CLONE_NEWNS | (request.hasManyUsers ? 0 : CLONE_NEWUSER));
  if (process == 0) beFirstProcess(ends[1]);
  const bool started = process > 0 && (request.hasManyUsers || mapToRoot(process));
  const int error = errno;
  ::close(ends[1]);
  if (!started) {
    ::close(ends[0]);
    errno = error;
    return false;
  }
  slot = {process, moveAboveLimit(ends[0])};
  sendReport({.event = Event::machineStarted, .machine = request.machine, .handle = process});
  return true;
}

}  // namespace

void serveOnMachine(const Request& request, char* text) {
  Slot& slot = slotOf(request.machine);
  if (request.action == Action::boot && !start(slot, request)) {
    sendReport({.event = Event::machineEnded, .code = errno, .machine = request.machine});
  }
  // A request for a machine that has ended needs no answer: the report of its end serves as one.
  if (slot.process == 0) return;
  if (request.action == Action::halt || !forward(slot.socket, request, text)) {
    ::kill(slot.process, SIGKILL);
  }
}

bool isMachine(pid_t process) {
  return numberOf(process) != 0;
}

void reportMachineEnd(pid_t process) {
  const std::uint32_t number = numberOf(process);
  ::close(slots[number].socket);
  slots[number] = {};
  sendReport({.event = Event::machineEnded, .machine = number});
}

}  // namespace batchite::supervisor
