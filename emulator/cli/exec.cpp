#include <cerrno>
#include <csignal>
#include <map>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "emulator/cli/commands.hpp"

namespace batchite::cli {
namespace {

// The exit codes that shells use.
constexpr int exitCannotRun = 126;
constexpr int exitNotFound = 127;
constexpr int exitSignalBase = 128;

std::vector<std::string> environmentWith(const std::map<std::string, std::string>& added) {
  std::vector<std::string> entries;
  for (char* const* inherited = environ; *inherited != nullptr; ++inherited) {
    const std::string entry = *inherited;
    if (!added.contains(entry.substr(0, entry.find('=')))) entries.push_back(entry);
  }
  for (const auto& [name, value] : added) entries.push_back(fmt::format("{}={}", name, value));
  return entries;
}

std::vector<char*> nullTerminated(std::vector<std::string>& words) {
  std::vector<char*> pointers;
  pointers.reserve(words.size() + 1);
  for (std::string& word : words) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  return pointers;
}

/// Returns 0, or the `errno` that says why not.
int spawnCommand(pid_t& child, std::vector<std::string> command,
                 std::vector<std::string> environment) {
  sigset_t none;
  sigemptyset(&none);
  posix_spawnattr_t attributes;
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);
  const int error =
      posix_spawnp(&child, command.front().c_str(), nullptr, &attributes,
                   nullTerminated(command).data(), nullTerminated(environment).data());
  posix_spawnattr_destroy(&attributes);
  return error;
}

/// The terminal sends these to the command as well, and a second Ctrl-C often means "abort".
bool cameFromKeyboard(const siginfo_t& signal) {
  return signal.si_code == SI_KERNEL && (signal.si_signo == SIGINT || signal.si_signo == SIGQUIT);
}

int awaitCommand(pid_t child, const sigset_t& signals) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    siginfo_t signal{};
    if (sigwaitinfo(&signals, &signal) > 0 && signal.si_signo != SIGCHLD &&
        !cameFromKeyboard(signal)) {
      kill(child, signal.si_signo);
    }
  }
  return WIFSIGNALED(status) ? exitSignalBase + WTERMSIG(status) : WEXITSTATUS(status);
}

}  // namespace

int exec(const ExecArguments& arguments) {
  if (arguments.command.empty()) {
    throw std::invalid_argument("exec needs a command after --, as in: batchite exec -- pytest");
  }
  const nlohmann::json options = mergeOptions(arguments.launch);
  std::signal(SIGCHLD, SIG_DFL);  // If our parent ignored it, the exit code would be thrown away.
  const sigset_t signals =
      holdSignals({SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2});
  const Emulator emulator = launch(options);
  if (arguments.launch.json) printNow(readyLine(emulator));

  pid_t child = 0;
  const int error = spawnCommand(child, arguments.command, environmentWith(emulator.environment()));
  if (error == 0) return awaitCommand(child, signals);
  complain(fmt::format("cannot run {}: {}", arguments.command.front(),
                       std::generic_category().message(error)));
  return error == ENOENT ? exitNotFound : exitCannotRun;
}

}  // namespace batchite::cli
