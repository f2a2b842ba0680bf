#include "emulator/platform/supervisor_link.hpp"

#include <array>
#include <chrono>
#include <csignal>
#include <cstring>
#include <utility>

#include <fcntl.h>
#include <fmt/core.h>
#include <sys/mman.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include "base/printable.hpp"
#include "emulator/platform/launch.hpp"
#include "emulator/supervisor/clean_start.hpp"
#include "emulator/supervisor/image.hpp"

namespace batchite::emulator {
namespace {

constexpr std::chrono::seconds killPatience(2);
constexpr const char* lostSupervision = "The process that supervised the task was killed.";

void checkStart(bool succeeded) {
  if (!succeeded) throwSystemError("start", "the task supervisor");
}

/// A copy that no other descriptor can overwrite on the way to its place in the supervisor.
Descriptor copyOutOfTheWay(const Descriptor& descriptor) {
  Descriptor copy(::fcntl(descriptor.get(), F_DUPFD_CLOEXEC, supervisor::imageDescriptor + 1));
  checkStart(static_cast<bool>(copy));
  return copy;
}

pid_t spawnSupervisor(const std::string& scratchPath, const Descriptor& requests,
                      const Descriptor& reports) {
  std::string name = "task-supervisor";
  const Descriptor image(::memfd_create(name.c_str(), MFD_CLOEXEC));
  checkStart(image && writeAll(image, supervisor::image()));
  const std::array<std::pair<Descriptor, int>, 3> passed{{
      {copyOutOfTheWay(requests), supervisor::requestDescriptor},
      {copyOutOfTheWay(reports), supervisor::reportDescriptor},
      {copyOutOfTheWay(image), supervisor::imageDescriptor},
  }};
  const std::string program = fmt::format("/proc/self/fd/{}", supervisor::imageDescriptor);
  std::string scratch = fmt::format("{}={}", supervisor::scratchVariable, scratchPath);
  const std::array<char*, 2> arguments{name.data(), nullptr};
  const std::array<char*, 2> variables{scratch.data(), nullptr};

  posix_spawn_file_actions_t actions;
  ::posix_spawn_file_actions_init(&actions);
  for (const int standard : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
    ::posix_spawn_file_actions_addopen(&actions, standard, "/dev/null", O_RDWR, 0);
  }
  for (const auto& [descriptor, place] : passed) {
    ::posix_spawn_file_actions_adddup2(&actions, descriptor.get(), place);
  }
  ::posix_spawn_file_actions_addclosefrom_np(&actions, supervisor::imageDescriptor + 1);
  pid_t process = 0;
  const int error =
      ::posix_spawn(&process, program.c_str(), &actions, supervisor::CleanStart().get(),
                    arguments.data(), variables.data());
  ::posix_spawn_file_actions_destroy(&actions);
  errno = error;
  checkStart(error == 0);
  return process;
}

std::string encodeRequest(supervisor::Request request, std::string_view text = {}) {
  request.textBytes = text.size();
  std::string bytes(sizeof request, '\0');
  std::memcpy(bytes.data(), &request, sizeof request);
  return bytes.append(text);
}

std::string encodeLaunch(const Launch& launch) {
  std::string text;
  const auto add = [&](const std::string& string) { text.append(string).push_back('\0'); };
  add(launch.workingDirectory);
  add(launch.outputFile);
  add(launch.errorFile);
  for (const auto& [name, value] : launch.variables) {
    text.append(name).push_back('=');
    add(value);
  }
  const auto addCommand = [&](const std::string& program, const std::string& input,
                              const CommandWords& arguments) {
    add(program);
    add(input);
    add(std::to_string(arguments.size()));
    for (const std::string& argument : arguments) add(argument);
  };
  if (!launch.cleanUp.empty()) addCommand(launch.cleanUp.front(), "", launch.cleanUp);
  for (const SetUpStep& step : launch.steps) addCommand(step.words.front(), step.input, step.words);
  addCommand(launch.program, "", launch.arguments);
  using supervisor::Action;
  return encodeRequest({.run = launch.run,
                        .action = launch.keepLeftovers ? Action::launchAndKeep : Action::launch,
                        .hasCleanUp = !launch.cleanUp.empty(),
                        .stepCount = launch.steps.size(),
                        .variableCount = launch.variables.size()},
                       text);
}

scheduler::ResourceUse resourceUse(const rusage& use) {
  const auto duration = [](timeval time) {
    return std::chrono::seconds(time.tv_sec) + std::chrono::microseconds(time.tv_usec);
  };
  constexpr std::int64_t blockBytes = 512;
  return {.userCpu = duration(use.ru_utime),
          .kernelCpu = duration(use.ru_stime),
          .readOperations = use.ru_inblock,
          .writeOperations = use.ru_oublock,
          .readBytes = use.ru_inblock * blockBytes,
          .writtenBytes = use.ru_oublock * blockBytes};
}

std::string_view printedBy(const supervisor::Report& report) {
  const std::string_view text = report.stepOutput.data();
  return text.substr(0, text.find_last_not_of(" \r\n") + 1);
}

scheduler::ProcessEnded decodeFailedStep(const supervisor::Report& report, const SetUpStep& step) {
  constexpr int notFound = 127;
  const std::string printed = printable(printedBy(report));
  if (report.code == notFound)
    return {report.run, scheduler::LaunchFault::programNotFound, printed};
  return {report.run, step.fault,
          step.complaint + ' ' +
              (printed.empty() ? fmt::format("It exited with {}.", report.code) : printed)};
}

}  // namespace

scheduler::ProcessEnded SupervisorLink::decodeEnd(const supervisor::Report& report,
                                                  const Running& running) {
  using scheduler::LaunchFault;
  using supervisor::Event;
  const std::string& program = running.program;
  if (report.event == Event::exited) {
    scheduler::ProcessEnded ended{report.run, report.code, "", resourceUse(report.use)};
    ended.leftProcesses = report.leftProcesses;
    const std::string_view printed = printedBy(report);
    if (running.inContainer) ended.containerId = printable(printed.substr(printed.rfind('\n') + 1));
    return ended;
  }
  if (report.event == Event::stepFailed)
    return decodeFailedStep(report, running.steps.at(report.step));
  if (report.event == Event::keeperLost) {
    return {report.run, LaunchFault::launchFailed, lostSupervision};
  }
  // The program was there a moment ago, so it is the interpreter that is missing.
  if (report.event == Event::execFailed && report.code == ENOENT) {
    return {report.run, LaunchFault::programNotFound,
            fmt::format("The interpreter of {} does not exist. Check its #! line, and that its "
                        "lines do not end in CRLF.",
                        program)};
  }
  return {report.run, setupFault(report.code),
          fmt::format("Cannot {} {}: {}.", report.event == Event::execFailed ? "run" : "set up",
                      program, std::generic_category().message(report.code))};
}

SupervisorLink::SupervisorLink(const std::string& scratchPath, OnEnded onEnded)
    : onEnded_(std::move(onEnded)) {
  // Requests go by socket, because only a socket can be written without risk of SIGPIPE.
  std::array<int, 2> ends{};
  checkStart(::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) == 0);
  requests_ = Descriptor(ends[0]);
  const Descriptor theirRequests(ends[1]);
  checkStart(::pipe2(ends.data(), O_CLOEXEC) == 0);
  reports_ = Descriptor(ends[0]);
  const Descriptor theirReports(ends[1]);

  process_ = spawnSupervisor(scratchPath, theirRequests, theirReports);
  try {
    reader_ = std::thread([this] { readReports(); });
  } catch (const std::system_error&) {
    ::kill(process_, SIGKILL);
    reap();
    throw;
  }
}

SupervisorLink::~SupervisorLink() {
  ::shutdown(requests_.get(), SHUT_WR);
  reader_.join();
}

bool SupervisorLink::launch(const Launch& launch) {
  {
    const std::scoped_lock lock(mutex_);
    if (dead_) return false;
    running_[launch.run] = {launch.program, launch.steps, !launch.cleanUp.empty()};
  }
  // If the run is no longer ours to take back, the reader has reported it.
  return send(encodeLaunch(launch)) || !takeRunning(launch.run);
}

void SupervisorLink::kill(scheduler::RunId run) {
  {
    const std::scoped_lock lock(mutex_);
    if (dead_) return;
    running_.erase(run);
    dying_.insert(run);
  }
  send(encodeRequest({.run = run, .action = supervisor::Action::kill}));
}

void SupervisorLink::awaitKills() {
  std::unique_lock lock(mutex_);
  for (bool progress = true; progress && !dead_ && !dying_.empty();) {
    const std::size_t before = dying_.size();
    progress =
        killFinished_.wait_for(lock, killPatience, [&] { return dead_ || dying_.size() < before; });
  }
  dying_.clear();
}

bool SupervisorLink::send(std::string_view bytes) {
  while (!bytes.empty()) {
    const ssize_t count = ::send(requests_.get(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
    if (count >= 0) {
      bytes.remove_prefix(static_cast<std::size_t>(count));
    } else if (errno != EINTR) {
      // A supervisor that has had half a request is of no more use, if it still lives.
      const std::scoped_lock lock(mutex_);
      if (!dead_ && errno != EPIPE && errno != ECONNRESET) ::kill(process_, SIGKILL);
      return false;
    }
  }
  return true;
}

void SupervisorLink::readReports() {
  supervisor::Report report;
  while (supervisor::readExactly(reports_.get(), &report, sizeof report)) {
    if (report.event == supervisor::Event::killFinished) {
      const std::scoped_lock lock(mutex_);
      dying_.erase(report.run);
      killFinished_.notify_one();
    } else if (const auto running = takeRunning(report.run)) {
      onEnded_(decodeEnd(report, *running));
    }
  }
  // The keepers hold the pipe too, so by now they have ended their runs.
  failRunning();
  reap();
}

std::optional<SupervisorLink::Running> SupervisorLink::takeRunning(scheduler::RunId run) {
  const std::scoped_lock lock(mutex_);
  auto entry = running_.extract(run);
  if (!entry) return std::nullopt;
  return std::move(entry.mapped());
}

void SupervisorLink::failRunning() {
  std::unique_lock lock(mutex_);
  dead_ = true;
  const auto lost = std::exchange(running_, {});
  lock.unlock();
  killFinished_.notify_one();
  for (const auto& [run, running] : lost) {
    onEnded_({run, scheduler::LaunchFault::launchFailed, lostSupervision});
  }
}

void SupervisorLink::reap() const {
  // In a host program that ignores SIGCHLD this waits too, and then fails.
  while (::waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace batchite::emulator
