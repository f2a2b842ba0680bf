#include "emulator/supervisor/attributes.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <span>
#include <string_view>

#include <fcntl.h>
#include <linux/audit.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <pthread.h>
#include <sys/ioctl.h>
#include <sys/syscall.h>
#include <sys/uio.h>
#include <sys/xattr.h>
#include <unistd.h>

namespace batchite::supervisor {
namespace {

constexpr int none = -1;
constexpr std::uint32_t fchmodat2 = 452;  // Older headers lack it.

/// A system call, and which of its arguments is what.
struct Call {
  std::uint32_t number;
  int folder;  ///< A descriptor: of the file itself, if there is no path.
  int path;
  int flags;
  int owner;  ///< The group follows it.
  bool followsLink = true;
};

// Those that change an owner come first.
// clang-format off
constexpr auto calls = std::to_array<Call>({
    {SYS_setgroups, none, none, none, 0},
    {SYS_fchown,    0,    none, none, 1},
    {SYS_fchownat,  0,    1,    4,    2},
#ifdef __x86_64__
    {SYS_chown,     none, 0,    none, 1},
    {SYS_lchown,    none, 0,    none, 1, false},
    {SYS_chmod,     none, 0,    none, none},
#endif
    {SYS_fchmod,    0,    none, none, none},
    {SYS_fchmodat,  0,    1,    none, none},
    {fchmodat2,     0,    1,    3,    none},
    {SYS_utimensat, 0,    1,    3,    none},
});
// clang-format on
constexpr auto ownerCalls =
    std::span(calls).first(std::ranges::find(calls, none, &Call::owner) - calls.begin());

#ifdef __x86_64__
constexpr std::uint32_t ownArchitecture = AUDIT_ARCH_X86_64;
#else
constexpr std::uint32_t ownArchitecture = AUDIT_ARCH_AARCH64;
#endif

using Path = std::array<char, PATH_MAX + 64>;

int listener = -1;
/// Null if owners are being noted.
char** allowedPlaces = nullptr;

/// Opens the file that a call is about. The caller has the same view of the files as we do.
int openSubject(const seccomp_notif& notice, const Call& call) {
  const auto& given = notice.data.args;
  const auto caller = static_cast<pid_t>(notice.pid);
  std::array<char, PATH_MAX + 1> name{};
  if (call.path != none && given[call.path] != 0) {
    const iovec ours{name.data(), PATH_MAX};
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    const iovec theirs{reinterpret_cast<void*>(given[call.path]), PATH_MAX};
    if (::process_vm_readv(caller, &ours, 1, &theirs, 1, 0) < 0) return -1;
  }

  // The C library changes a link's mode through such a path.
  constexpr std::string_view self = "/proc/self/";
  const int folder = call.folder != none ? static_cast<int>(given[call.folder]) : AT_FDCWD;
  Path path{};
  if (std::string_view(name.data()).starts_with(self)) {
    std::snprintf(path.data(), path.size(), "/proc/%d/%s", caller, &name[self.size()]);
  } else if (name[0] == '/' || folder == AT_FDCWD) {
    std::snprintf(path.data(), path.size(), "/proc/%d/%s/%s", caller,
                  name[0] == '/' ? "root" : "cwd", name.data());
  } else {
    std::snprintf(path.data(), path.size(), "/proc/%d/fd/%d%s%s", caller, folder,
                  name[0] != '\0' ? "/" : "", name.data());
  }
  const bool follows =
      name[0] == '\0' ||
      (call.followsLink && (call.flags == none || (given[call.flags] & AT_SYMLINK_NOFOLLOW) == 0));
  return ::open(path.data(), O_PATH | O_CLOEXEC | (follows ? 0 : O_NOFOLLOW));
}

/// Returns the `errno` that the caller is to get.
int noteOwner(const char* file, std::uint64_t user, std::uint64_t group) {
  const auto note = [&](const char* attribute, std::uint32_t id) {
    std::array<char, 16> text{};
    const auto size = static_cast<std::size_t>(std::snprintf(text.data(), text.size(), "%u", id));
    // Root needs no note, and an installer gives it thousands of files.
    if (id == 0) return ::removexattr(file, attribute);
    return id == UINT32_MAX ? 0 : ::setxattr(file, attribute, text.data(), size, 0);
  };
  note(groupAttribute, static_cast<std::uint32_t>(group));
  return note(ownerAttribute, static_cast<std::uint32_t>(user)) != 0 && errno == EROFS ? EROFS : 0;
}

bool isAllowed(const char* link) {
  Path path{};
  // A pipe or a socket is in no folder.
  if (::readlink(link, path.data(), path.size() - 1) < 0 || path[0] != '/') return true;
  for (char** place = allowedPlaces; *place != nullptr; ++place) {
    const std::size_t size = std::strlen(*place);
    if (std::strncmp(path.data(), *place, size) == 0 && (path[size] == '/' || path[size] == '\0'))
      return true;
  }
  return false;
}

seccomp_notif_resp answerTo(const seccomp_notif& notice) {
  const Call& call =
      *std::ranges::find(calls, static_cast<std::uint32_t>(notice.data.nr), &Call::number);
  seccomp_notif_resp answer{.id = notice.id};
  if (call.number == SYS_setgroups) return answer;
  const int file = openSubject(notice, call);
  if (file < 0) return {.id = notice.id, .flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE};

  std::array<char, 32> link{};
  std::snprintf(link.data(), link.size(), "/proc/self/fd/%d", file);
  if (allowedPlaces == nullptr) {
    answer.error =
        -noteOwner(link.data(), notice.data.args[call.owner], notice.data.args[call.owner + 1]);
  } else if (!isAllowed(link.data())) {
    answer.error = -EACCES;
  } else if (call.owner == none || ::geteuid() != 0) {
    answer.flags = SECCOMP_USER_NOTIF_FLAG_CONTINUE;
  }
  ::close(file);
  return answer;
}

void* answerCalls(void* /*unused*/) {
  while (true) {
    seccomp_notif notice{};
    if (::ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &notice) != 0) continue;
    seccomp_notif_resp answer = answerTo(notice);
    ::ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
  }
}

long filter(std::span<const Call> caught, std::uint32_t action, unsigned flags) {
  const auto count = static_cast<std::uint8_t>(caught.size());
  std::array<sock_filter, calls.size() + 5> steps{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ownArchitecture, 0, static_cast<std::uint8_t>(count + 1)),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
  }};
  std::uint16_t next = 3;
  for (std::uint8_t left = count; const Call& call : caught) {
    steps[next++] = BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call.number, left--, 0);
  }
  steps[next++] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  steps[next++] = BPF_STMT(BPF_RET | BPF_K, action);
  const sock_fprog program{next, steps.data()};
  return ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                   &program);
}

/// Starts answering these system calls. That fails if a container's runtime already listens,
/// because a process has only one listener.
bool listenTo(std::span<const Call> caught) {
  listener =
      static_cast<int>(filter(caught, SECCOMP_RET_USER_NOTIF, SECCOMP_FILTER_FLAG_NEW_LISTENER));
  pthread_t thread{};
  if (listener >= 0) errno = ::pthread_create(&thread, nullptr, answerCalls, nullptr);
  return listener >= 0 && errno == 0;
}

}  // namespace

bool onlyNoteOwners() {
  return listenTo(ownerCalls) || (listener < 0 && filter(ownerCalls, SECCOMP_RET_ERRNO, 0) == 0);
}

bool guardAttributesOutside(char** writable) {
  allowedPlaces = writable;
  return listenTo(std::span(calls).subspan(1)) || listener < 0;
}

}  // namespace batchite::supervisor
