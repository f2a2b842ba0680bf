#include "emulator/supervisor/remote_shell.hpp"

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <cstring>

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

#include "emulator/supervisor/clean_start.hpp"
#include "emulator/supervisor/protocol.hpp"

namespace batchite::supervisor {
namespace {

constexpr int sshFailure = 255;
using Streams = std::array<int, 3>;

struct Address {
  explicit Address(const char* name) {
    std::strncpy(&value.sun_path[1], name, sizeof value.sun_path - 2);
  }
  [[nodiscard]] const sockaddr* get() const { return reinterpret_cast<const sockaddr*>(&value); }

  sockaddr_un value{.sun_family = AF_UNIX};
};

/// The length of the command that follows, with the client's streams attached.
struct Greeting {
  Greeting() {
    *rights() = {
        .cmsg_len = CMSG_LEN(sizeof(Streams)), .cmsg_level = SOL_SOCKET, .cmsg_type = SCM_RIGHTS};
  }
  [[nodiscard]] cmsghdr* rights() const { return CMSG_FIRSTHDR(&message); }

  std::size_t commandBytes = 0;
  iovec data{&commandBytes, sizeof commandBytes};
  alignas(cmsghdr) std::array<char, CMSG_SPACE(sizeof(Streams))> control{};
  msghdr message{.msg_iov = &data,
                 .msg_iovlen = 1,
                 .msg_control = control.data(),
                 .msg_controllen = control.size()};
};

/// Anyone on this machine can reach an abstract socket.
bool isOurUser(int socket) {
  ucred peer{};
  socklen_t size = sizeof peer;
  return ::getsockopt(socket, SOL_SOCKET, SO_PEERCRED, &peer, &size) == 0 &&
         peer.uid == ::geteuid();
}

void serveSession(int client, char** variables) {
  Greeting greeting;
  if (::recvmsg(client, &greeting.message, MSG_CMSG_CLOEXEC) != sizeof greeting.commandBytes ||
      greeting.rights() == nullptr) {
    return;
  }
  auto* command = static_cast<char*>(std::calloc(greeting.commandBytes + 1, 1));
  if (command == nullptr || !readExactly(client, command, greeting.commandBytes)) return;
  Streams streams{};
  std::memcpy(streams.data(), CMSG_DATA(greeting.rights()), sizeof streams);
  for (int place = 0; place < 3; ++place) ::dup2(streams[place], place);

  std::array<const char*, 4> words{"/bin/sh", "-c", command, nullptr};
  pid_t shell = 0;
  int status = 0;
  int code = sshFailure;
  if (::posix_spawn(&shell, words[0], nullptr, CleanStart().get(), const_cast<char**>(words.data()),
                    variables) == 0 &&
      ::waitpid(shell, &status, 0) == shell && WIFEXITED(status)) {
    code = WEXITSTATUS(status);
  }
  sendExactly(client, &code, sizeof code);
}

}  // namespace

bool startRemoteShellServer(const char* socketName, char** variables) {
  const Address address(socketName);
  const int listener = ::socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0);
  if (listener < 0 || ::bind(listener, address.get(), sizeof address) != 0 ||
      ::listen(listener, SOMAXCONN) != 0) {
    return false;
  }
  const pid_t server = ::fork();
  if (server != 0) {
    ::close(listener);
    return server > 0;
  }
  ::prctl(PR_SET_NAME, "task-sshd");
  ::close(reportDescriptor);
  while (true) {
    const int client = ::accept4(listener, nullptr, nullptr, SOCK_CLOEXEC);
    while (::waitpid(-1, nullptr, WNOHANG) > 0) {
    }
    if (client < 0) continue;
    if (isOurUser(client) && ::fork() == 0) {
      serveSession(client, variables);
      ::_exit(0);
    }
    ::close(client);
  }
}

int runRemotely(const char* socketName, const char* command) {
  const Address address(socketName);
  const int server = ::socket(AF_UNIX, SOCK_STREAM, 0);
  Greeting greeting;
  greeting.commandBytes = std::strlen(command);
  constexpr Streams streams{STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO};
  std::memcpy(CMSG_DATA(greeting.rights()), streams.data(), sizeof streams);
  int code = 0;
  if (::connect(server, address.get(), sizeof address) == 0 && isOurUser(server) &&
      ::sendmsg(server, &greeting.message, MSG_NOSIGNAL) > 0 &&
      sendExactly(server, command, greeting.commandBytes) &&
      readExactly(server, &code, sizeof code)) {
    return code;
  }
  std::fputs("ssh: that node is not running this task's coordination command\n", stderr);
  return sshFailure;
}

}  // namespace batchite::supervisor
