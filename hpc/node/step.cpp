#include "hpc/node/step.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <map>
#include <system_error>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <fmt/format.h>
#include <poll.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hpc/node/variables.hpp"

namespace batchite::hpc {
namespace {

std::string pathIn(const JobDescription& job, const std::string& pattern,
                   const PatternValues& values) {
  return std::filesystem::path(job.directory) / expandFilePattern(pattern, values);
}

[[noreturn]] void exitAfter(std::string_view what, const std::string& path, int exitCode) {
  const std::string cause = std::generic_category().message(errno);
  Voice{"slurmstepd"}.error(fmt::format("{} {}: {}", what, path, cause));
  _exit(exitCode);
}

void redirectTo(int descriptor, const std::string& path) {
  const int flags = descriptor == STDIN_FILENO ? O_RDONLY : O_WRONLY | O_CREAT | O_APPEND;
  const int file = open(path.c_str(), flags | O_CLOEXEC, 0666);
  if (file < 0 || dup2(file, descriptor) < 0) exitAfter("Could not open", path, 1);
}

/// Starts a step's tasks, passes signals on to them, and labels their lines if asked to.
class StepRunner {
 public:
  explicit StepRunner(const Step& step) : step_(step) {
    sigset_t signals;
    sigemptyset(&signals);
    for (const int signal : {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2})
      sigaddset(&signals, signal);
    std::signal(SIGCHLD, SIG_DFL);
    sigprocmask(SIG_BLOCK, &signals, &usualMask_);
    watched_.push_back({.fd = watchSignals(signals), .events = POLLIN});
  }

  int run() {
    std::vector<PatternValues> tasks;
    const std::vector<int> counts =
        tasksByNode(step_.options.tasks, static_cast<int>(step_.nodes.size()));
    for (std::size_t node = 0; node < counts.size(); ++node) {
      for (int local = 0; local < counts[node]; ++local) {
        PatternValues& values = tasks.emplace_back(step_.values);
        values.rank = static_cast<int>(tasks.size()) - 1;
        values.localRank = local;
        values.nodeNumber = static_cast<int>(node);
        values.nodeName = step_.nodes[node];
        startOutputFiles(step_.options, values);
      }
    }
    for (const PatternValues& values : tasks) start(values);
    // What a task left running may keep its pipe open, so the end takes only what is there.
    while (poll(watched_.data(), watched_.size(), running_.empty() ? 0 : -1) != 0) {
      if (watched_.front().revents != 0) takeSignal();
      for (std::size_t pipe = 1; pipe < watched_.size(); ++pipe) {
        if (watched_[pipe].revents != 0) relay(watched_[pipe], streams_[pipe - 1]);
      }
    }
    for (Stream& stream : streams_) endLine(stream);
    return highest_;
  }

 private:
  struct Stream {
    bool (*write)(std::string_view);
    std::string label;
    std::string line;
  };

  /// Returns the end for the task to write to.
  int addLabelledPipe(bool (*write)(std::string_view), int rank) {
    std::array<int, 2> ends{};
    if (pipe2(ends.data(), O_CLOEXEC) != 0) fail("pipe");
    const std::size_t width = std::to_string(step_.options.tasks - 1).size();
    watched_.push_back({.fd = ends[0], .events = POLLIN});
    streams_.push_back({write, fmt::format("{:>{}}: ", rank, width)});
    return ends[1];
  }

  void start(const PatternValues& values) {
    std::map<int, int> pipes;
    if (step_.options.label) {
      pipes = {{STDOUT_FILENO, addLabelledPipe(writeOutput, values.rank)},
               {STDERR_FILENO, addLabelledPipe(writeError, values.rank)}};
    }
    const pid_t child = fork();
    if (child < 0) fail("fork");
    if (child == 0) {
      sigprocmask(SIG_SETMASK, &usualMask_, nullptr);
      for (const auto& [descriptor, end] : pipes) dup2(end, descriptor);
      Variables variables = step_.variables;
      addTaskVariables(variables, values);
      becomeProgram(step_.command, variables, step_.options, values);
    }
    for (const auto& [descriptor, end] : pipes) close(end);
    running_[child] = fmt::format("{}: task {}", values.nodeName, values.rank);
  }

  [[noreturn]] void fail(const char* call) {
    const int cause = errno;
    signalAll(SIGKILL);
    throw std::system_error(cause, std::generic_category(), call);
  }

  void signalAll(int signal) {
    for (const auto& [child, name] : running_) kill(child, signal);
  }

  void takeSignal() {
    const auto signal = readSignal(watched_.front().fd);
    if (signal && *signal != SIGCHLD) signalAll(*signal);
    int status = 0;
    for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
      const auto task = running_.extract(child);
      if (!task || status == 0) continue;
      const bool killed = WIFSIGNALED(status);
      highest_ = std::max(highest_, killed ? exitBySignal + WTERMSIG(status) : WEXITSTATUS(status));
      Voice{"srun"}.error(
          killed ? fmt::format("{}: {}", task.mapped(), strsignal(WTERMSIG(status)))
                 : fmt::format("{}: Exited with exit code {}", task.mapped(), WEXITSTATUS(status)));
    }
  }

  static void endLine(Stream& stream) {
    if (!stream.line.empty()) stream.write(stream.label + std::exchange(stream.line, {}));
  }

  static void relay(pollfd& pipe, Stream& stream) {
    std::array<char, 16'384> buffer{};
    const ssize_t size = read(pipe.fd, buffer.data(), buffer.size());
    if (size <= 0) close(std::exchange(pipe.fd, -1));
    for (const char letter : std::string_view(buffer.data(), std::max<ssize_t>(size, 0))) {
      stream.line += letter;
      if (letter == '\n' || stream.line.size() == buffer.size()) endLine(stream);
    }
  }

  const Step& step_;
  sigset_t usualMask_{};
  std::vector<pollfd> watched_;  ///< The signals, and then a pipe for each of `streams_`.
  std::vector<Stream> streams_;
  std::map<pid_t, std::string> running_;
  int highest_ = 0;
};

}  // namespace

int runStep(const Step& step) {
  return StepRunner(step).run();
}

void startOutputFiles(const JobDescription& job, const PatternValues& values) {
  for (const std::string& pattern : {job.output, job.error}) {
    std::error_code notThere;
    if (job.append || pattern.empty()) continue;
    std::filesystem::resize_file(pathIn(job, pattern, values), 0, notThere);
  }
}

void becomeProgram(Words command, const Variables& variables, const JobDescription& job,
                   const PatternValues& values) {
  if (chdir(job.directory.c_str()) != 0) exitAfter("couldn't chdir to", job.directory, 1);
  if (!job.output.empty()) redirectTo(STDOUT_FILENO, pathIn(job, job.output, values));
  if (const std::string& error = job.error.empty() ? job.output : job.error; !error.empty()) {
    redirectTo(STDERR_FILENO, pathIn(job, error, values));
  }
  if (!job.input.empty()) redirectTo(STDIN_FILENO, pathIn(job, job.input, values));

  clearenv();
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  setenv("PWD", job.directory.c_str(), 1);
  if (variables.contains("SLURM_PROCID"))
    setenv("SLURM_TASK_PID", std::to_string(getpid()).c_str(), 1);
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  execvp(words.front(), words.data());
  // Slurm looks in the working directory too.
  if (errno == ENOENT) execv(words.front(), words.data());
  exitAfter("execve():", command.front(), errno);
}

}  // namespace batchite::hpc
