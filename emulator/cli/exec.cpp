#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <filesystem>
#include <map>
#include <stdexcept>
#include <string>
#include <system_error>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include "emulator/cli/commands.hpp"
#include "emulator/cli/guarded_command.hpp"
#include "emulator/cli/launch.hpp"
#include "emulator/cli/print.hpp"
#include "emulator/cli/verdict.hpp"
#include "emulator/platform/abilities.hpp"
#include "emulator/platform/held_signals.hpp"
#include "emulator/routes/guarded_names.hpp"

namespace batchite::cli {
namespace {

constexpr const char* execExamples = R"(The command and its arguments follow --.

Examples:
  batchite exec -- python submit_job.py
  batchite exec --tasks simulated --seed 7 -- mvn test
  batchite exec --strict --allow-notice UnlistedImage -- pytest)";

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
                 std::map<std::string, std::string> variables) {
  const auto hosts = variables.find(emulator::hostsFileVariable);
  std::string guard;
  if (hosts != variables.end() && emulator::whyNoOwnMounts().empty()) {
    guard = std::filesystem::path(hosts->second).parent_path();
    const char* libraryPath = std::getenv(emulator::libraryPathVariable);
    variables[emulator::libraryPathVariable] =
        emulator::withResolverFolder(libraryPath != nullptr ? libraryPath : "", guard);
  }
  std::vector<std::string> environment = environmentWith(variables);
  if (!guard.empty()) {
    return spawnBehindGuard(child, nullTerminated(command).data(),
                            nullTerminated(environment).data(), guard);
  }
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

int awaitCommand(pid_t child, const emulator::HeldSignals& signals) {
  int status = 0;
  while (waitpid(child, &status, WNOHANG) == 0) {
    // The terminal already sends Ctrl-C to the command, and a second one often means "abort".
    const auto [number, cameFromKeyboard] = signals.await();
    if (number != SIGCHLD && !cameFromKeyboard) kill(child, number);
  }
  return WIFSIGNALED(status) ? exitSignalBase + WTERMSIG(status) : WEXITSTATUS(status);
}

int conclude(Emulator& emulator, int exitCode) {
  const Verdict verdict(emulator);
  verdict.printWork();
  verdict.printNotices();
  return exitCode == 0 && verdict.failsStrict ? exitStrictFailure : exitCode;
}

}  // namespace

int exec(CommandLine& line) {
  bool printsJson = false;
  const std::vector<std::string> command = line.takeRest();
  line.footer(execExamples);
  const nlohmann::json options = parseLaunchFlags(line, printsJson);
  if (command.empty()) {
    throw std::invalid_argument("exec needs a command after --, as in: batchite exec -- pytest");
  }
  std::signal(SIGCHLD, SIG_DFL);  // If our parent ignored it, the exit code would be thrown away.
  const emulator::HeldSignals signals(
      {SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGQUIT, SIGUSR1, SIGUSR2});
  Emulator emulator(jsonText(options));
  if (printsJson) printNow(readyLine(emulator));

  pid_t child = 0;
  const int error = spawnCommand(child, command, emulator.environment());
  if (error == 0) return conclude(emulator, awaitCommand(child, signals));
  complain(
      fmt::format("cannot run {}: {}", command.front(), std::generic_category().message(error)));
  return error == ENOENT ? exitNotFound : exitCannotRun;
}

}  // namespace batchite::cli
