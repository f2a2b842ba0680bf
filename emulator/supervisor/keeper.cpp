#include "emulator/supervisor/keeper.hpp"

#include <algorithm>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <ctime>

#include <fcntl.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/time.h>
#include <sys/wait.h>
#include <unistd.h>

#include "emulator/supervisor/attributes.hpp"
#include "emulator/supervisor/children.hpp"
#include "emulator/supervisor/clean_start.hpp"
#include "emulator/supervisor/names/guard.hpp"
#include "emulator/supervisor/privileges.hpp"
#include "emulator/supervisor/remote_shell.hpp"
#include "emulator/supervisor/request_text.hpp"
#include "emulator/supervisor/views.hpp"

namespace batchite::supervisor {
namespace {

/// A step that is cut short may leave something half made, which the clean-up would miss.
constexpr timespec stepGrace{.tv_sec = 1, .tv_nsec = 0};
constexpr timespec cleanUpGrace{.tv_sec = 8, .tv_nsec = 0};

struct Command {
  const char* program = nullptr;
  const char* input = nullptr;
  List arguments;
};

Command takeCommand(char*& text) {
  Command command;
  command.program = takeString(text);
  command.input = takeString(text);
  command.arguments = takeList(text);
  return command;
}

bool redirect(int descriptor, const char* file) {
  ::close(descriptor);
  return ::open(file, O_WRONLY | O_CREAT | O_APPEND | O_NOFOLLOW, 0644) == descriptor;
}

/// Reaps what the command left running, until none is left or we are told to stop.
void awaitLeftovers() {
  while (hasLivingChildren() && awaitSignal({SIGCHLD, SIGTERM}) != SIGTERM) {
  }
}

/// The resources that children reaped since `before` have used, for a task's statistics.
rusage useSince(const rusage& before) {
  rusage use{};
  ::getrusage(RUSAGE_CHILDREN, &use);
  timersub(&use.ru_utime, &before.ru_utime, &use.ru_utime);
  timersub(&use.ru_stime, &before.ru_stime, &use.ru_stime);
  use.ru_inblock -= before.ru_inblock;
  use.ru_oublock -= before.ru_oublock;
  return use;
}

/// Runs a launch's commands, one after another, and gathers its report.
class Keeper {
 public:
  Keeper(const Request& request, char* text) : request_(request), text_(text) {
    report_.run = request.run;
  }

  void run() {
    if (::chdir(takeString(text_)) != 0 || !redirect(STDOUT_FILENO, takeString(text_)) ||
        !redirect(STDERR_FILENO, takeString(text_)) ||
        (request_.keepsFiles && ::flock(::open(".", O_RDONLY), LOCK_EX | LOCK_NB) != 0)) {
      fail(Event::setupFailed, errno);
      return;
    }
    variables_ = takeList(text_);
    writable_ = takeList(text_);
    const char* shellSocket = takeString(text_);
    const char* nameGuard = takeString(text_);
    if ((request_.hasNameGuard && !enterNameGuard(nameGuard)) ||
        (request_.isConfined &&
         !(confineTo(writable_.get()) && guardAttributesOutside(writable_.get()))) ||
        (*shellSocket != '\0' && !startRemoteShellServer(shellSocket, variables_.get()))) {
      fail(Event::setupFailed, errno);
      return;
    }
    const Command cleanUp = request_.hasCleanUp ? takeCommand(text_) : Command{};
    if (runSteps()) {
      if (request_.hasCleanUp)
        sendReport(
            {.run = report_.run, .event = Event::stepsDone, .stepOutput = report_.stepOutput});
      if (const pid_t command = spawn(takeCommand(text_), -1)) {
        report_.code = await(command, request_.keepsFiles ? cleanUpGrace : timespec{});
      }
    }
    // Let the clean-up remove a container first: an engine may need repair if we kill its
    // processes.
    if (!keepsLeftovers() && !request_.hasCleanUp) endDescendants();
    report_.leftProcesses = keepsLeftovers() && hasLivingChildren();
    report_.use = useSince(usedBefore_);
    if (request_.hasCleanUp) runCleanUp(cleanUp);
  }

  [[nodiscard]] const Report& report() const { return report_; }
  [[nodiscard]] bool wasStopped() const { return stopped_; }
  [[nodiscard]] bool keepsLeftovers() const {
    return request_.action == Action::launchAndKeep && report_.event == Event::exited && !stopped_;
  }

 private:
  void fail(Event event, int code) {
    report_.event = event;
    report_.code = code;
  }

  bool runSteps() {
    for (report_.step = 0; report_.step < request_.stepCount; ++report_.step) {
      const int output = ::memfd_create("output", MFD_CLOEXEC);
      if (output < 0) fail(Event::setupFailed, errno);
      const pid_t step = output < 0 ? 0 : spawn(takeCommand(text_), output);
      if (step == 0) return false;
      const int code = await(step, stepGrace);
      keepTail(output);
      ::close(output);
      if (code != 0 || stopped_) {
        fail(Event::stepFailed, code);
        return false;
      }
    }
    return true;
  }

  void keepTail(int output) {
    auto& tail = report_.stepOutput;
    const auto room = static_cast<off_t>(tail.size() - 1);
    const off_t start = std::max<off_t>(::lseek(output, 0, SEEK_END) - room, 0);
    tail[std::max<ssize_t>(::pread(output, tail.data(), room, start), 0)] = '\0';
  }

  void runCleanUp(const Command& command) {
    const Report outcome = report_;
    stopped_ = true;
    if (const pid_t process = spawn(command, ::open("/dev/null", O_WRONLY | O_CLOEXEC))) {
      await(process, cleanUpGrace);
    }
    endDescendants();
    report_ = outcome;
  }

  /// Returns the process, or notes why there is none and returns 0. Without an `output`, it writes
  /// to the run's files.
  pid_t spawn(const Command& command, int output) {
    const auto size = static_cast<ssize_t>(std::strlen(command.input));
    const int input = size > 0 ? ::memfd_create("input", MFD_CLOEXEC) : -1;
    if (size > 0 && ::pwrite(input, command.input, size, 0) != size) {
      fail(Event::setupFailed, errno);
      return 0;
    }
    posix_spawn_file_actions_t actions;
    ::posix_spawn_file_actions_init(&actions);
    if (input >= 0) ::posix_spawn_file_actions_adddup2(&actions, input, STDIN_FILENO);
    if (output >= 0) {
      ::posix_spawn_file_actions_adddup2(&actions, output, STDOUT_FILENO);
      ::posix_spawn_file_actions_adddup2(&actions, output, STDERR_FILENO);
    }
    pid_t process = 0;
    const int error = ::posix_spawn(&process, command.program, &actions, CleanStart().get(),
                                    command.arguments.get(), variables_.get());
    ::posix_spawn_file_actions_destroy(&actions);
    if (input >= 0) ::close(input);
    if (error == 0) return process;
    fail(Event::execFailed, error);
    return 0;
  }

  /// Returns its exit code. Once we are told to stop, it has `grace` to end by itself.
  int await(pid_t command, timespec grace) {
    for (bool killed = false;;) {
      const int signal = awaitSignal({SIGCHLD, SIGTERM}, stopped_ && !killed ? &grace : nullptr);
      if (signal == SIGTERM && request_.keepsFiles && !stopped_) ::kill(-command, SIGTERM);
      if (signal == SIGTERM) stopped_ = true;
      if (signal < 0 && errno == EAGAIN) {
        ::kill(-command, SIGKILL);
        killed = true;
      }
      int status = 0;
      for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
        if (child == command) return WIFSIGNALED(status) ? -WTERMSIG(status) : WEXITSTATUS(status);
      }
    }
  }

  const Request& request_;
  char* text_;
  List variables_;
  List writable_;
  const rusage usedBefore_ = useSince({});
  Report report_;
  bool stopped_ = false;
};

}  // namespace

void keepRuns(Request request, char* text, pid_t supervisor, std::atomic<bool>* isIdle) {
  if (request.machine == 0) {
    closeFrom(reportDescriptor + 1);
  } else if (!enterView(request.view)) {
    sendReport({.run = request.run, .event = Event::setupFailed, .code = errno});
    return;
  }
  ::prctl(PR_SET_NAME, "task-keeper");
  ::prctl(PR_SET_CHILD_SUBREAPER, 1);
  ::prctl(PR_SET_PDEATHSIG, SIGTERM);
  if (::getppid() != supervisor) return;

  for (std::unique_ptr<char, Free> received; text != nullptr; text = received.get()) {
    Keeper keeper(request, text);
    keeper.run();
    const bool standsBy = isIdle != nullptr && !keeper.wasStopped() && !hasLivingChildren();
    if (standsBy) *isIdle = true;
    // If the supervisor has died, send no report: the emulator gives that death as the reason
    // instead.
    if (::getppid() == supervisor) sendReport(keeper.report());
    if (keeper.keepsLeftovers()) {
      awaitLeftovers();
      endDescendants();
    }
    received = standsBy ? receive(request) : nullptr;
  }
}

}  // namespace batchite::supervisor
