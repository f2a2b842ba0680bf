#include "emulator/supervisor/owners.hpp"

#include <array>
#include <cerrno>
#include <climits>
#include <cstddef>
#include <cstdint>
#include <cstdio>
#include <cstring>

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

#ifdef __x86_64__
constexpr std::uint32_t ownArchitecture = AUDIT_ARCH_X86_64;
constexpr auto caughtCalls =
    std::to_array<std::uint32_t>({SYS_chown, SYS_lchown, SYS_fchown, SYS_fchownat, SYS_setgroups});
#else
constexpr std::uint32_t ownArchitecture = AUDIT_ARCH_AARCH64;
constexpr auto caughtCalls =
    std::to_array<std::uint32_t>({SYS_fchown, SYS_fchownat, SYS_setgroups});
#endif

int listener = -1;

/// Any of the calls, as the arguments of `fchownat`.
struct OwnerChange {
  int folder = AT_FDCWD;
  std::uint64_t path = 0;  ///< In the caller's memory; 0 for `folder` itself.
  std::uint64_t user = 0;
  std::uint64_t group = 0;
  bool followsLink = true;
};

OwnerChange changeIn(const seccomp_data& call) {
  const auto& given = call.args;
  const auto descriptor = static_cast<int>(given[0]);
  if (call.nr == SYS_fchown) return {descriptor, 0, given[1], given[2]};
  if (call.nr == SYS_fchownat)
    return {descriptor, given[1], given[2], given[3], (given[4] & AT_SYMLINK_NOFOLLOW) == 0};
#ifdef __x86_64__
  if (call.nr == SYS_lchown) return {AT_FDCWD, given[0], given[1], given[2], false};
#endif
  return {AT_FDCWD, given[0], given[1], given[2]};
}

/// Returns the `errno` that the caller is to get.
int noteChange(pid_t caller, const OwnerChange& change) {
  std::array<char, PATH_MAX + 1> name{};
  const iovec ours{name.data(), PATH_MAX};
  const iovec theirs{reinterpret_cast<void*>(change.path),
                     PATH_MAX};  // NOLINT(performance-no-int-to-ptr)
  if (change.path != 0 && ::process_vm_readv(caller, &ours, 1, &theirs, 1, 0) < 0) return 0;

  std::array<char, PATH_MAX + 64> path{};
  const char* slash = name[0] != '\0' ? "/" : "";
  if (name[0] == '/' || change.folder == AT_FDCWD) {
    std::snprintf(path.data(), path.size(), "/proc/%d/%s/%s", caller,
                  name[0] == '/' ? "root" : "cwd", name.data());
  } else {
    std::snprintf(path.data(), path.size(), "/proc/%d/fd/%d%s%s", caller, change.folder, slash,
                  name.data());
  }

  const bool follows = change.followsLink || name[0] == '\0';
  const auto note = [&](const char* attribute, std::uint32_t id) {
    std::array<char, 16> text{};
    const auto size = static_cast<std::size_t>(std::snprintf(text.data(), text.size(), "%u", id));
    // Root needs no note, and an installer gives it thousands of files.
    if (id == 0) return (follows ? ::removexattr : ::lremovexattr)(path.data(), attribute);
    return id == UINT32_MAX
               ? 0
               : (follows ? ::setxattr : ::lsetxattr)(path.data(), attribute, text.data(), size, 0);
  };
  note(groupAttribute, static_cast<std::uint32_t>(change.group));
  const bool noted = note(ownerAttribute, static_cast<std::uint32_t>(change.user)) == 0;
  return !noted && (errno == ENOENT || errno == ENOTDIR || errno == EROFS) ? errno : 0;
}

void* answerCalls(void* /*unused*/) {
  while (true) {
    seccomp_notif call{};
    if (::ioctl(listener, SECCOMP_IOCTL_NOTIF_RECV, &call) != 0) continue;
    seccomp_notif_resp answer{.id = call.id};
    if (call.data.nr != SYS_setgroups)
      answer.error = -noteChange(static_cast<pid_t>(call.pid), changeIn(call.data));
    ::ioctl(listener, SECCOMP_IOCTL_NOTIF_SEND, &answer);
  }
}

long catchCalls(std::uint32_t action, unsigned flags) {
  std::array<sock_filter, caughtCalls.size() + 5> filter{{
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, arch)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, ownArchitecture, 0, caughtCalls.size() + 1),
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(seccomp_data, nr)),
  }};
  std::size_t next = 3;
  for (const std::uint32_t call : caughtCalls) {
    const auto toLast = static_cast<std::uint8_t>(filter.size() - next - 2);
    filter[next++] = BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, call, toLast, 0);
  }
  filter[next++] = BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  filter[next] = BPF_STMT(BPF_RET | BPF_K, action);
  const sock_fprog program{filter.size(), filter.data()};
  return ::syscall(SYS_seccomp, SECCOMP_SET_MODE_FILTER, flags | SECCOMP_FILTER_FLAG_SPEC_ALLOW,
                   &program);
}

}  // namespace

bool onlyNoteOwners() {
  listener = static_cast<int>(catchCalls(SECCOMP_RET_USER_NOTIF, SECCOMP_FILTER_FLAG_NEW_LISTENER));
  // A process can have only one listener, and a container's runtime may be that.
  if (listener < 0) return catchCalls(SECCOMP_RET_ERRNO, 0) == 0;
  pthread_t thread{};
  errno = ::pthread_create(&thread, nullptr, answerCalls, nullptr);
  return errno == 0;
}

}  // namespace batchite::supervisor
