#include "emulator/supervisor/keeper.hpp"

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "emulator/supervisor/children.hpp"
#include "emulator/supervisor/clean_start.hpp"

namespace batchite::supervisor {
namespace {

char* takeString(char*& text) {
  char* string = text;
  text += std::strlen(text) + 1;
  return string;
}

/// A list that ends in a null pointer, and lasts as long as the keeper.
char** takeStrings(char*& text, std::size_t count) {
  auto** strings = static_cast<char**>(std::calloc(count + 1, sizeof(char*)));
  if (strings == nullptr) std::abort();
  for (std::size_t index = 0; index < count; ++index) strings[index] = takeString(text);
  return strings;
}

bool redirect(int descriptor, const char* file) {
  ::close(descriptor);
  return ::open(file, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW, 0644) == descriptor;
}

/// Returns the command's process, or reports why there is none and returns 0.
pid_t spawnCommand(const Request& request, char* text) {
  if (::chdir(takeString(text)) != 0 || !redirect(STDOUT_FILENO, takeString(text)) ||
      !redirect(STDERR_FILENO, takeString(text))) {
    sendReport({.run = request.run, .event = Event::setupFailed, .code = errno});
    return 0;
  }
  const char* program = takeString(text);
  char** arguments = takeStrings(text, request.argumentCount);
  char** variables = takeStrings(text, request.variableCount);
  pid_t command = 0;
  const int error =
      ::posix_spawn(&command, program, nullptr, CleanStart().get(), arguments, variables);
  std::free(static_cast<void*>(arguments));
  std::free(static_cast<void*>(variables));
  if (error == 0) return command;
  sendReport({.run = request.run, .event = Event::execFailed, .code = error});
  return 0;
}

/// Waits until a child ends or we are told to stop, and returns whether it was the latter.
bool awaitChildOrStop() {
  sigset_t signals;
  ::sigemptyset(&signals);
  ::sigaddset(&signals, SIGCHLD);
  ::sigaddset(&signals, SIGTERM);
  return ::sigwaitinfo(&signals, nullptr) == SIGTERM;
}

struct CommandEnd {
  int code = 0;
  bool stopped = false;
};

CommandEnd awaitCommand(pid_t command) {
  for (bool stopped = false;;) {
    if (awaitChildOrStop()) {
      stopped = true;
      ::kill(-command, SIGKILL);
    }
    int status = 0;
    for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
      if (child != command) continue;
      return {WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status), stopped};
    }
  }
}

/// Reaps what the command left running, until none is left or we are told to stop.
void awaitLeftovers() {
  for (;;) {
    const pid_t child = ::waitpid(-1, nullptr, WNOHANG);
    if (child < 0 || (child == 0 && awaitChildOrStop())) return;
  }
}

}  // namespace

void keepRun(const Request& request, char* text, pid_t supervisor) {
  ::close(requestDescriptor);
  ::prctl(PR_SET_NAME, "task-keeper");
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (::getppid() != supervisor) return;

  const pid_t command = spawnCommand(request, text);
  if (command == 0) return;
  const CommandEnd end = awaitCommand(command);
  const bool keep = request.action == Action::launchAndKeep && !end.stopped;
  if (!keep) endDescendants();

  // Once the supervisor is dead, the emulator gives that as the reason for the run's end.
  if (::getppid() == supervisor) {
    Report report{.run = request.run, .event = Event::exited, .code = end.code};
    ::getrusage(RUSAGE_CHILDREN, &report.use);
    sendReport(report);
  }
  if (keep) {
    awaitLeftovers();
    endDescendants();
  }
}

}  // namespace batchite::supervisor
