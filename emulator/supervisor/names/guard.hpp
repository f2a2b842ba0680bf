#pragma once

#include <array>
#include <cerrno>
#include <climits>
#include <cstdio>
#include <cstring>

#include <fcntl.h>
#include <sched.h>
#include <sys/mount.h>
#include <unistd.h>

/// Keeps a program that ignores the proxy from Azure, by having Azure's names resolve to loopback.
/// A guard is a folder with a `hosts`, an `nsswitch.conf` and the module that the latter names.
namespace batchite::supervisor {

inline constexpr const char* resolverFile = "libnss_batchite.so.2";
/// Ends each line that batchite adds to `hosts`. Such a line has two words before it: the second is
/// a name or `*.DOMAIN`, and the first is an address, or one of the two below.
inline constexpr const char* hostsMark = " # batchite";
// A line that starts with one of these is a comment to every reader but the module. The module uses
// the first line that matches.
inline constexpr const char* guardedWord = "#loopback";
inline constexpr const char* unguardedWord = "#direct";

namespace guard_steps {

inline bool writeSetting(const char* file, const char* text) {
  const int descriptor = ::open(file, O_WRONLY | O_CLOEXEC);
  if (descriptor < 0) return false;
  const bool written = ::write(descriptor, text, std::strlen(text)) >= 0;
  ::close(descriptor);
  return written;
}

inline bool keepId(const char* map, unsigned id) {
  std::array<char, 32> line{};
  std::snprintf(line.data(), line.size(), "%u %u 1", id, id);
  return writeSetting(map, line.data());
}

inline bool cover(const char* target, const char* folder, const char* name) {
  std::array<char, PATH_MAX> source{};
  std::snprintf(source.data(), source.size(), "%s/%s", folder, name);
  return ::mount(source.data(), target, nullptr, MS_BIND, nullptr) == 0;
}

}  // namespace guard_steps

// These two are for a process with one thread, and allocate nothing. They return false, with
// `errno` set, on failure.

/// Gives the process a mount namespace of its own, which still follows this machine's. It gets a
/// user namespace too only if it must, since it can then become no other user.
inline bool takeOwnMounts() {
  using namespace guard_steps;
  const unsigned user = ::geteuid();
  const unsigned group = ::getegid();
  const bool isApart = ::unshare(CLONE_NEWNS) == 0 ||
                       (::unshare(CLONE_NEWUSER | CLONE_NEWNS) == 0 &&
                        writeSetting("/proc/self/setgroups", "deny") &&
                        keepId("/proc/self/uid_map", user) && keepId("/proc/self/gid_map", group));
  return isApart && ::mount(nullptr, "/", nullptr, MS_REC | MS_SLAVE, nullptr) == 0;
}

inline bool enterNameGuard(const char* folder) {
  using guard_steps::cover;
  if (!takeOwnMounts() || !cover("/etc/hosts", folder, "hosts")) return false;
  // Hide nscd too: glibc would ask that daemon first, and it reads this machine's files.
  return (cover("/etc/nsswitch.conf", folder, "nsswitch.conf") || errno == ENOENT) &&
         (cover("/var/run/nscd/socket", "/dev", "null") || errno == ENOENT || errno == EACCES);
}

}  // namespace batchite::supervisor
