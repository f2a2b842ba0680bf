#include "emulator/supervisor/namespaces.hpp"

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstring>

#include <fcntl.h>
#include <sched.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

namespace batchite::supervisor {
namespace {

int openAbout(pid_t process, const char* name, int flags) {
  std::array<char, 48> path{};
  std::snprintf(path.data(), path.size(), "/proc/%d/%s", process, name);
  return ::open(path.data(), flags | O_CLOEXEC);
}

bool writeAbout(pid_t process, const char* name, const char* text) {
  const int file = openAbout(process, name, O_WRONLY);
  if (file < 0) return false;
  const bool written = ::write(file, text, std::strlen(text)) > 0;
  ::close(file);
  return written;
}

}  // namespace

pid_t forkWith(std::uint64_t flags) {
  return static_cast<pid_t>(
      ::syscall(SYS_clone, flags | SIGCHLD, nullptr, nullptr, nullptr, nullptr));
}

bool mapIds(pid_t child, const char* users, const char* groups) {
  // An ordinary user may map a group only once the child is barred from dropping any.
  return writeAbout(child, "uid_map", users) &&
         (writeAbout(child, "gid_map", groups) ||
          (writeAbout(child, "setgroups", "deny") && writeAbout(child, "gid_map", groups)));
}

int openNamespace(pid_t process, const char* kind) {
  std::array<char, 16> name{};
  std::snprintf(name.data(), name.size(), "ns/%s", kind);
  return openAbout(process, name.data(), O_RDONLY);
}

NamespaceHolder::NamespaceHolder(std::uint64_t flags) : process_(forkWith(flags)) {
  while (process_ == 0) ::pause();
}

NamespaceHolder::~NamespaceHolder() {
  if (process_ < 0) return;
  const int error = errno;
  ::kill(process_, SIGKILL);
  ::waitpid(process_, nullptr, 0);
  errno = error;
}

}  // namespace batchite::supervisor
