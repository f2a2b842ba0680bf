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
#include "emulator/platform/abilities.hpp"
#include "emulator/platform/launch.hpp"
#include "emulator/supervisor/clean_start.hpp"
#include "emulator/supervisor/image.hpp"

namespace batchite::emulator {
namespace {

constexpr std::chrono::seconds killPatience(2);
constexpr std::chrono::seconds machinePatience(60);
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

void addString(std::string& text, std::string_view string) {
  text.append(string).push_back('\0');
}

void addList(std::string& text, const std::vector<std::string>& strings) {
  addString(text, std::to_string(strings.size()));
  for (const std::string& string : strings) addString(text, string);
}

void addCommand(std::string& text, const std::string& program, const std::string& input,
                const CommandWords& arguments) {
  addString(text, program);
  addString(text, input);
  addList(text, arguments);
}

std::string encodeLaunch(const Launch& launch) {
  std::string text;
  addString(text, launch.workingDirectory);
  addString(text, launch.outputFile);
  addString(text, launch.errorFile);
  addString(text, std::to_string(launch.variables.size()));
  for (const auto& [name, value] : launch.variables)
    addString(text.append(name).append("="), value);
  addList(text, launch.confinedTo.value_or(std::vector<std::string>()));
  addString(text, launch.shellSocket);
  addString(text, launch.nameGuard);
  if (!launch.cleanUp.empty()) addCommand(text, launch.cleanUp.front(), "", launch.cleanUp);
  for (const SetUpStep& step : launch.steps)
    addCommand(text, step.words.front(), step.input, step.words);
  addCommand(text, launch.program, "", launch.arguments);

  using supervisor::Action;
  return encodeRequest({.run = launch.run,
                        .action = launch.keepLeftovers ? Action::launchAndKeep : Action::launch,
                        .machine = launch.machine,
                        .view = launch.view,
                        .isConfined = launch.confinedTo.has_value(),
                        .hasNameGuard = !launch.nameGuard.empty(),
                        .hasCleanUp = !launch.cleanUp.empty(),
                        .keepsFiles = launch.keepsFiles,
                        .answersClients = launch.answersClients,
                        .stepCount = launch.steps.size()},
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

std::string containerIdIn(const supervisor::Report& report) {
  const std::string_view printed = printedBy(report);
  return printable(printed.substr(printed.rfind('\n') + 1));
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
    if (running.inContainer) ended.containerId = containerIdIn(report);
    return ended;
  }
  if (report.event == Event::stepFailed)
    return decodeFailedStep(report, running.steps.at(report.step));
  if (report.event == Event::keeperLost) {
    return {report.run, LaunchFault::emulatorFailed, lostSupervision};
  }
  // The program was there a moment ago, so it is the interpreter that is missing.
  if (report.event == Event::execFailed && report.code == ENOENT) {
    return {report.run, LaunchFault::programNotFound,
            fmt::format("The interpreter of {} does not exist. Check its #! line, and that its "
                        "lines do not end in CRLF.",
                        program)};
  }
  const bool isTasksOwn =
      report.event == Event::execFailed && report.code != EAGAIN && report.code != ENOMEM;
  return {report.run, isTasksOwn ? LaunchFault::launchFailed : setupFault(report.code),
          fmt::format("Cannot {} {}: {}.", report.event == Event::execFailed ? "run" : "set up",
                      program, std::generic_category().message(report.code))};
}

SupervisorLink::SupervisorLink(const std::string& scratchPath, OnEnded onEnded,
                               OnProgress onProgress)
    : onEnded_(std::move(onEnded)), onProgress_(std::move(onProgress)) {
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
    if (dead_ || (launch.machine != 0 && !machines_.at(launch.machine).isUp)) return false;
    if (launch.machine != 0) machineOf_[launch.run] = launch.machine;
    running_[launch.run] = {launch.program, launch.steps, !launch.cleanUp.empty()};
  }
  // If the run is no longer ours to take back, the reader has reported it.
  return send(encodeLaunch(launch)) || !takeRunning(launch.run);
}

void SupervisorLink::kill(scheduler::RunId run) {
  supervisor::Request request{.run = run, .action = supervisor::Action::kill};
  {
    const std::scoped_lock lock(mutex_);
    if (dead_) return;
    running_.erase(run);
    dying_.insert(run);
    if (const auto found = machineOf_.find(run); found != machineOf_.end())
      request.machine = found->second;
  }
  send(encodeRequest(request));
}

void SupervisorLink::awaitKills() {
  std::unique_lock lock(mutex_);
  for (bool progress = true; progress && !dead_ && !dying_.empty();) {
    const std::size_t before = dying_.size();
    progress =
        reported_.wait_for(lock, killPatience, [&] { return dead_ || dying_.size() < before; });
  }
  dying_.clear();
}

std::uint32_t SupervisorLink::boot(const std::string& hostName, const MountPlan& plan) {
  std::uint32_t machine = 1;
  {
    const std::scoped_lock lock(mutex_);
    while (!machines_.try_emplace(machine).second) ++machine;
  }
  const IdMaps ids = sameIds();
  std::string text;
  for (const std::string& string : {hostName, ids.users, ids.groups}) addString(text, string);
  try {
    layOut({.action = supervisor::Action::boot,
            .machine = machine,
            .hasManyUsers = abilities().hasManyUsers},
           std::move(text), plan);
  } catch (const std::system_error&) {
    halt(machine);
    throw;
  }
  return machine;
}

void SupervisorLink::makeView(std::uint32_t machine, std::uint32_t view, const MountPlan& plan,
                              const IdMaps& ids) {
  std::string text;
  addString(text, ids.users);
  addString(text, ids.groups);
  layOut({.action = supervisor::Action::makeView, .machine = machine, .view = view},
         std::move(text), plan);
}

void SupervisorLink::layOut(supervisor::Request request, std::string text, const MountPlan& plan) {
  for (const auto& [kind, source, target, options, mayFail] : plan.steps()) {
    addString(text.append(1, static_cast<char>(kind)), mayFail ? "?" : "");
    for (const std::string& string : {source, target, options}) addString(text, string);
  }
  request.stepCount = plan.steps().size();
  const supervisor::Report answer = ask(request, text);
  if (answer.event == supervisor::Event::answered && answer.code == 0) return;
  const std::error_code error(answer.code != 0 ? answer.code : ESRCH, std::generic_category());
  if (answer.step >= request.stepCount)
    throw std::system_error(error, "Cannot set up the node's namespaces");
  const MountPlan::Step& step = plan.steps()[answer.step];
  throw MountError(
      error,
      fmt::format("Cannot mount {} on the node", step.source.empty() ? step.target : step.source),
      step.kind == MountPlan::Kind::mount || step.kind == MountPlan::Kind::mountByFuse);
}

void SupervisorLink::refresh(std::uint32_t machine) {
  ask({.action = supervisor::Action::refresh, .machine = machine});
}

void SupervisorLink::halt(std::uint32_t machine) {
  while (isUp(machine)) ask({.action = supervisor::Action::halt, .machine = machine});
  const std::scoped_lock lock(mutex_);
  machines_.erase(machine);
}

bool SupervisorLink::haltIfIdle(std::uint32_t machine) {
  ask({.action = supervisor::Action::haltIfIdle, .machine = machine});
  return !isUp(machine);
}

bool SupervisorLink::isUp(std::uint32_t machine) {
  const std::scoped_lock lock(mutex_);
  return !dead_ && machines_.at(machine).isUp;
}

FileView SupervisorLink::filesOf(std::uint32_t machine) {
  const std::scoped_lock lock(mutex_);
  return {machines_.at(machine).process, machines_.at(machine).root};
}

bool SupervisorLink::isRunning(scheduler::RunId run) {
  const std::scoped_lock lock(mutex_);
  return running_.contains(run);
}

bool SupervisorLink::isDead() {
  const std::scoped_lock lock(mutex_);
  return dead_;
}

supervisor::Report SupervisorLink::ask(const supervisor::Request& request, std::string_view text) {
  send(encodeRequest(request, text));
  std::unique_lock lock(mutex_);
  Machine& machine = machines_.at(request.machine);
  const auto isAnswered = [&] { return machine.answer || dead_ || !machine.isUp; };
  // A mount can hang for good, and every other node is waiting.
  while (!reported_.wait_for(lock, machinePatience, isAnswered)) {
    if (machine.process > 0) ::kill(machine.process, SIGKILL);
  }
  return std::exchange(machine.answer, {})
      .value_or(supervisor::Report{.event = supervisor::Event::machineEnded});
}

void SupervisorLink::noteMachine(const supervisor::Report& report) {
  std::vector<scheduler::RunId> lost;
  {
    const std::scoped_lock lock(mutex_);
    Machine& machine = machines_.at(report.machine);
    if (report.event == supervisor::Event::machineStarted) {
      machine.process = report.handle;
      return;
    }
    if (!machine.answer) machine.answer = report;
    if (report.event == supervisor::Event::machineEnded) {
      machine.isUp = false;
      std::erase_if(machineOf_, [&](const auto& entry) {
        const auto& [run, number] = entry;
        if (number != report.machine) return false;
        dying_.erase(run);
        if (running_.erase(run) > 0) lost.push_back(run);
        return true;
      });
    } else if (report.handle > 0) {
      machine.root = report.handle;
    }
  }
  reported_.notify_one();
  for (const scheduler::RunId run : lost)
    onEnded_({run, scheduler::LaunchFault::emulatorFailed, lostSupervision});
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
    if (report.machine != 0) {
      noteMachine(report);
    } else if (report.event == supervisor::Event::stepsDone) {
      if (onProgress_) onProgress_({.run = report.run, .containerId = containerIdIn(report)});
    } else if (report.event == supervisor::Event::killFinished) {
      const std::scoped_lock lock(mutex_);
      dying_.erase(report.run);
      machineOf_.erase(report.run);
      reported_.notify_one();
    } else if (const auto running = takeRunning(report.run, report.leftProcesses)) {
      onEnded_(decodeEnd(report, *running));
    }
  }
  // The keepers hold the pipe too, so by now they have ended their runs.
  failRunning();
  reap();
}

std::optional<SupervisorLink::Running> SupervisorLink::takeRunning(scheduler::RunId run,
                                                                   bool livesOn) {
  const std::scoped_lock lock(mutex_);
  auto entry = running_.extract(run);
  if (!entry) return std::nullopt;
  if (!livesOn) machineOf_.erase(run);
  return std::move(entry.mapped());
}

void SupervisorLink::failRunning() {
  std::unique_lock lock(mutex_);
  dead_ = true;
  const auto lost = std::exchange(running_, {});
  lock.unlock();
  reported_.notify_one();
  for (const auto& [run, running] : lost) {
    onEnded_({run, scheduler::LaunchFault::emulatorFailed, lostSupervision});
  }
}

void SupervisorLink::reap() const {
  // In a host program that ignores SIGCHLD this waits too, and then fails.
  while (::waitpid(process_, nullptr, 0) < 0 && errno == EINTR) {
  }
}

}  // namespace batchite::emulator
