#include "hpc/process.hpp"

#include <algorithm>
#include <array>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <system_error>

#include <fmt/format.h>
#include <pwd.h>
#include <sys/file.h>
#include <sys/prctl.h>
#include <sys/signalfd.h>
#include <unistd.h>

#include "base/io/whole_file.hpp"
#include "base/printable.hpp"
#include "base/text.hpp"
#include "hpc/refusal.hpp"

namespace batchite::hpc {
namespace {

bool writeAll(std::FILE* file, std::string_view text) {
  return std::fwrite(text.data(), 1, text.size(), file) == text.size() && std::fflush(file) == 0;
}

/// Empty if the process has gone.
std::string aboutProcess(pid_t process, std::string_view file) try {
  return readSmallFile(fmt::format("/proc/{}/{}", process, file));
} catch (const std::runtime_error&) {
  return "";
}

pid_t parentOf(pid_t process) {
  // The line is like `12 (any name) S 7 ...`.
  const std::string line = aboutProcess(process, "stat");
  std::string_view rest = std::string_view(line).substr(std::min(line.rfind(')'), line.size()));
  takePart(rest, " ");
  takePart(rest, " ");
  return parseCount(takePart(rest, " ")).value_or(0);
}

}  // namespace

Variables environment() {
  Variables variables;
  for (char* const* entry = environ; *entry != nullptr; ++entry) {
    std::string_view value = *entry;
    const std::string name(takePart(value, "="));
    variables[name] = value;
  }
  return variables;
}

std::optional<std::string> variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && *value != '\0' ? std::optional<std::string>(value) : std::nullopt;
}

std::string userName() {
  const passwd* entry = getpwuid(getuid());
  return entry != nullptr ? entry->pw_name : std::to_string(getuid());
}

std::string hostName() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

std::string programPath() {
  return std::filesystem::read_symlink("/proc/self/exe");
}

std::optional<Variables> environmentOfAncestor(std::string_view command) {
  constexpr std::string_view nul{"\0", 1};
  for (pid_t process = getppid(); process > 0; process = parentOf(process)) {
    const std::string line = aboutProcess(process, "cmdline");
    std::string_view words = line;
    takePart(words, nul);
    if (takePart(words, nul) != command || !words.empty()) continue;
    const std::string entries = aboutProcess(process, "environ");
    Variables variables;
    for (std::string_view rest = entries; !rest.empty();) {
      std::string_view value = takePart(rest, nul);
      const std::string name(takePart(value, "="));
      variables[name] = value;
    }
    return variables;
  }
  return std::nullopt;
}

std::vector<pid_t> workOf(pid_t process) {
  std::vector<pid_t> found{process};
  for (std::size_t next = 0; next < found.size(); ++next) {
    std::error_code gone;
    const pid_t parent = found[next];
    for (std::filesystem::directory_iterator thread(fmt::format("/proc/{}/task", parent), gone);
         !gone && thread != std::filesystem::directory_iterator(); thread.increment(gone)) {
      const std::string children =
          aboutProcess(parent, fmt::format("task/{}/children", thread->path().filename().string()));
      for (std::string_view rest = children; !rest.empty();) {
        if (const auto child = parseCount(takePart(rest, " "))) found.push_back(*child);
      }
    }
  }
  const pid_t group = getpgid(process);
  std::erase_if(found, [&](pid_t other) { return getpgid(other) == group; });
  return found;
}

pid_t forkIntoOwnGroup() {
  const pid_t child = fork();
  // Parent and child both set the group, since either may run first.
  if (child >= 0) setpgid(child, 0);
  return child;
}

void adoptOrphans() {
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

void endWithParent() {
  prctl(PR_SET_PDEATHSIG, SIGKILL);
}

bool lockFile(int descriptor, bool take) {
  return flock(descriptor, take ? LOCK_EX : LOCK_UN) == 0;
}

sigset_t blockSignals(std::initializer_list<int> signals) {
  sigset_t set;
  sigemptyset(&set);
  for (const int signal : signals) sigaddset(&set, signal);
  pthread_sigmask(SIG_BLOCK, &set, nullptr);
  return set;
}

void unblockAllSignals() {
  const sigset_t none = blockSignals({});
  pthread_sigmask(SIG_SETMASK, &none, nullptr);
}

int watchSignals(const sigset_t& signals) {
  return signalfd(-1, &signals, SFD_CLOEXEC);
}

std::optional<int> readSignal(int descriptor) {
  signalfd_siginfo signal{};
  if (read(descriptor, &signal, sizeof signal) <= 0) return std::nullopt;
  return static_cast<int>(signal.ssi_signo);
}

std::string readFile(const std::string& path, std::size_t mostBytes) try {
  return readFileOrInput(path, mostBytes);
} catch (const FileTooLarge&) {
  throw Refusal(
      fmt::format("{} has more than {} KiB", path == "-" ? "The input" : path, mostBytes / 1024));
} catch (const std::system_error& error) {
  const bool opened = path == "-" || error.code() == std::errc::is_a_directory;
  throw Refusal(fmt::format("Unable to {} file {}", opened ? "read" : "open", path));
}

bool writeOutput(std::string_view text) {
  return writeAll(stdout, text);
}

bool writeError(std::string_view text) {
  return writeAll(stderr, text);
}

void Voice::say(std::string_view lines, std::string_view label) const {
  while (!lines.empty()) {
    writeError(fmt::format("{}: {}{}\n", command, label, printable(takePart(lines, "\n"))));
  }
}

}  // namespace batchite::hpc
