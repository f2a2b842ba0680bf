#include "emulator/cli/guarded_command.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <system_error>

#include <fcntl.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io/descriptor.hpp"
#include "emulator/supervisor/names/guard.hpp"

namespace batchite::cli {
namespace {

/// What the child process reports if it cannot run the command.
struct SpawnFailure {
  bool isGuarded = false;
  int error = 0;
};

}  // namespace

int spawnBehindGuard(pid_t& child, char* const* arguments, char* const* environment,
                     const std::string& folder) {
  std::array<int, 2> ends{};
  if (::pipe2(ends.data(), O_CLOEXEC) != 0) return errno;
  const Descriptor reading(ends[0]);
  Descriptor writing(ends[1]);
  SpawnFailure failure;
  child = ::fork();
  if (child < 0) return errno;
  if (child == 0) {
    failure.isGuarded = supervisor::enterNameGuard(folder.c_str());
    if (failure.isGuarded) {
      sigset_t none;
      sigemptyset(&none);
      ::sigprocmask(SIG_SETMASK, &none, nullptr);
      ::execvpe(arguments[0], arguments, environment);
    }
    failure.error = errno;
    [[maybe_unused]] const ssize_t written = ::write(writing.get(), &failure, sizeof failure);
    ::_exit(1);
  }
  writing = Descriptor();
  if (::read(reading.get(), &failure, sizeof failure) <= 0) return 0;
  ::waitpid(child, nullptr, 0);
  if (failure.isGuarded) return failure.error;
  throw std::system_error(failure.error, std::generic_category(),
                          "cannot make Azure's names resolve to loopback (--no-name-guard does "
                          "without that)");
}

}  // namespace batchite::cli
