#include "hpc/node/program.hpp"

#include <algorithm>
#include <cerrno>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <system_error>
#include <thread>
#include <vector>

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/wait.h>
#include <unistd.h>

namespace batchite::hpc {
namespace {

std::string pathIn(const JobDescription& job, const std::string& pattern,
                   const PatternValues& values) {
  return std::filesystem::path(job.directory) / expandFilePattern(pattern, values);
}

const std::string& patternFor(int stream, const JobDescription& job) {
  return stream == STDERR_FILENO && !job.error.empty() ? job.error : job.output;
}

[[noreturn]] void exitAfter(std::string_view what, const std::string& path, int exitCode) {
  const std::string cause = std::generic_category().message(errno);
  Voice{"slurmstepd"}.error(fmt::format("{} {}: {}", what, path, cause));
  _exit(exitCode);
}

/// Renames the file to `NAME.~1~` or the next free number. If that fails, the job appends to the
/// file.
void setAside(const std::string& path) {
  std::error_code failed;
  const auto backup = [&](int number) { return fmt::format("{}.~{}~", path, number); };
  int number = 1;
  while (std::filesystem::exists(backup(number), failed)) ++number;
  std::filesystem::rename(path, backup(number), failed);
}

}  // namespace

void awaitOutputFolders(const JobDescription& job, const PatternValues& values) {
  const auto patience = std::chrono::steady_clock::now() + std::chrono::seconds(5);
  for (const std::string& pattern : {job.output, job.error}) {
    const auto folder = std::filesystem::path(pathIn(job, pattern, values)).parent_path();
    std::error_code unreadable;
    while (!std::filesystem::exists(folder, unreadable) &&
           std::chrono::steady_clock::now() < patience)
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
}

void startOutputFiles(const Allocation& allocation, const JobDescription& job,
                      const PatternValues& values) {
  for (const std::string& pattern : {job.output, job.error}) {
    const bool namesId = namesJobId(pattern);
    const bool ofWholeArray = namesId && values.arrayIndex && !namesElement(pattern);
    if (job.append || pattern.empty() || ofWholeArray) continue;
    const std::string path = pathIn(job, pattern, values);
    if (namesId && allocation.isFromEarlierRun(path)) {
      setAside(path);
    } else {
      std::error_code notThere;
      std::filesystem::resize_file(path, 0, notThere);
    }
  }
}

Descriptor openOutput(int stream, const JobDescription& job, const PatternValues& values) {
  const std::string& pattern = patternFor(stream, job);
  if (pattern.empty()) return Descriptor(fcntl(stream, F_DUPFD_CLOEXEC, 0));
  return Descriptor(
      open(pathIn(job, pattern, values).c_str(), O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666));
}

void redirectOutputs(const JobDescription& job, const PatternValues& values) {
  for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
    if (patternFor(stream, job).empty()) continue;
    const Descriptor file = openOutput(stream, job, values);
    if (!file || dup2(file.get(), stream) < 0)
      exitAfter("Could not open", pathIn(job, patternFor(stream, job), values), 1);
  }
}

void becomeProgram(Words command, const Variables& variables, const JobDescription& job,
                   const PatternValues& values) {
  if (chdir(job.directory.c_str()) != 0) exitAfter("couldn't chdir to", job.directory, 1);
  if (!job.input.empty()) {
    const std::string path = pathIn(job, job.input, values);
    const int file = open(path.c_str(), O_RDONLY | O_CLOEXEC);
    if (file < 0 || dup2(file, STDIN_FILENO) < 0) exitAfter("Could not open", path, 1);
  }

  clearenv();
  for (const auto& [name, value] : variables) setenv(name.c_str(), value.c_str(), 1);
  setenv("PWD", job.directory.c_str(), 1);
  if (variables.contains("SLURM_PROCID"))
    setenv("SLURM_TASK_PID", std::to_string(getpid()).c_str(), 1);
  std::vector<char*> words;
  for (std::string& word : command) words.push_back(word.data());
  words.push_back(nullptr);
  unblockAllSignals();
  execvp(words.front(), words.data());
  // Slurm looks in the working directory too.
  if (errno == ENOENT) execv(words.front(), words.data());
  exitAfter("execve():", command.front(), errno);
}

void writeEndLine(const JobDescription& job, const PatternValues& values,
                  const std::string& words) {
  const std::string subject = values.step ? fmt::format("STEP {}.{}", values.jobId, *values.step)
                                          : fmt::format("JOB {}", values.jobId);
  writeAll(
      openOutput(STDERR_FILENO, job, values),
      fmt::format("slurmstepd: error: *** {} ON {} {} ***\n", subject, values.nodeName, words));
}

void killWork() {
  const auto killOne = [](pid_t process) { return kill(process, SIGKILL) == 0; };
  while (std::ranges::count_if(workOf(getpid()), killOne) > 0) {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
    while (waitpid(-1, nullptr, WNOHANG) > 0) {
    }
  }
}

}  // namespace batchite::hpc
