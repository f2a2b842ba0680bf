#include "emulator/platform/abilities.hpp"

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>
#include <cstdint>
#include <map>
#include <memory>
#include <set>
#include <sstream>
#include <string>
#include <string_view>
#include <system_error>
#include <vector>

#include <fcntl.h>
#include <fmt/format.h>
#include <linux/capability.h>
#include <linux/landlock.h>
#include <mntent.h>
#include <sched.h>
#include <sys/mount.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <unistd.h>

#include "base/io/descriptor.hpp"
#include "base/io/whole_file.hpp"
#include "emulator/supervisor/names/guard.hpp"

// glibc's other name for `clone`. ThreadSanitizer takes any call of that one for a fork.
extern "C" int cloneUnwatched(int (*work)(void*), void* stack, int flags, void* argument,
                              ...) __asm__("__clone");

namespace batchite::emulator {
namespace {

constexpr const char* usersFile = "/proc/self/uid_map";
constexpr const char* groupsFile = "/proc/self/gid_map";

std::string describeErrno(int error) {
  return std::generic_category().message(error);
}

/// The ids that this process can use, as the first and the count of each run.
std::map<std::uint64_t, std::uint64_t> ownIds(const char* file) {
  std::map<std::uint64_t, std::uint64_t> runs;
  std::istringstream lines(readIfPossible(file));
  for (std::uint64_t first = 0, outside = 0, count = 0; lines >> first >> outside >> count;)
    runs[first] = count;
  return runs;
}

bool isFullRoot() {
  constexpr std::uint64_t usualIds = 65'536;
  __user_cap_header_struct header{_LINUX_CAPABILITY_VERSION_3, 0};
  std::array<__user_cap_data_struct, 2> sets{};
  ::syscall(SYS_capget, &header, sets.data());
  std::uint64_t ids = 0;
  for (const auto& [first, count] : ownIds(usersFile)) ids += count;
  return ::geteuid() == 0 && (sets[0].effective & CAP_TO_MASK(CAP_SYS_ADMIN)) != 0 &&
         ids >= usualIds;
}

std::string idMap(const char* file, std::uint64_t rootAs) {
  std::string map = fmt::format("{} 0 1\n", rootAs);
  if (!abilities().hasManyUsers) return map;
  if (rootAs != 0) map += fmt::format("0 {} 1\n", rootAs);
  for (const auto& [first, count] : ownIds(file)) {
    const auto addSame = [&](std::uint64_t from, std::uint64_t to) {
      from = std::max(from, first);
      to = std::min(to, first + count);
      if (from < to) map += fmt::format("{0} {0} {1}\n", from, to - from);
    };
    addSame(1, rootAs);
    addSame(rootAs + 1, first + count);
  }
  return map;
}

/// Making them is not enough: Ubuntu allows that and then forbids all mounts, podman forbids a host
/// name, and Docker hides parts of `/proc`, after which no new one can be mounted.
int mountInNamespaces(void* /*unused*/) {
  const std::array<std::uint64_t, 4> noChange{};
  const bool works =
      ::sethostname("node", 4) == 0 &&
      ::mount(nullptr, "/", nullptr, MS_REC | MS_PRIVATE, nullptr) == 0 &&
      ::mount("proc", "/proc", "proc", MS_NOSUID | MS_NODEV | MS_NOEXEC, nullptr) == 0 &&
      ::syscall(__NR_mount_setattr, AT_FDCWD, "/", 0, noChange.data(), sizeof noChange) == 0;
  return works ? 0 : errno;
}

int succeed(void* /*unused*/) {
  return 0;
}

/// Returns what the child does, or why there is none. The child borrows our memory, and ends
/// without a signal, so the host program neither pays for a fork nor hears of it.
int inChild(int (*work)(void*), int namespaces) {
  std::vector<char> stack(65'536);
  sigset_t all;
  sigset_t before;
  ::sigfillset(&all);
  ::pthread_sigmask(SIG_SETMASK, &all, &before);
  const pid_t child = cloneUnwatched(work, stack.data() + stack.size(),
                                     CLONE_VM | CLONE_VFORK | namespaces, nullptr);
  int status = 0;
  const bool ended = child > 0 && ::waitpid(child, &status, __WCLONE) == child;
  const int result = !ended ? errno : WIFEXITED(status) ? WEXITSTATUS(status) : EPERM;
  ::pthread_sigmask(SIG_SETMASK, &before, nullptr);
  return result;
}

int tryNamespaces(bool asRoot) {
  constexpr int own = CLONE_NEWPID | CLONE_NEWNS | CLONE_NEWUTS | CLONE_NEWIPC;
  if (!asRoot) return inChild(mountInNamespaces, own | CLONE_NEWUSER);
  const int error = inChild(succeed, CLONE_NEWUSER);
  return error != 0 ? error : inChild(mountInNamespaces, own);
}

}  // namespace

const Abilities& abilities() {
  static const Abilities found = [] {
    Abilities tried{.hasManyUsers = isFullRoot()};
    if (const int error = tryNamespaces(tried.hasManyUsers)) {
      tried.noMachines =
          "this system does not allow the namespaces that they need: " + describeErrno(error);
    }
    if (::syscall(__NR_landlock_create_ruleset, nullptr, 0, LANDLOCK_CREATE_RULESET_VERSION) < 0) {
      tried.noConfinement = "this system does not allow Landlock: " + describeErrno(errno);
    }
    return tried;
  }();
  return found;
}

const std::string& whyNoOwnMounts() {
  static const std::string reason = [] {
    const int error = inChild([](void*) { return supervisor::takeOwnMounts() ? 0 : errno; }, 0);
    return error == 0 ? "" : "this system does not allow mount namespaces: " + describeErrno(error);
  }();
  return reason;
}

std::string whyNoFuse() {
  const Descriptor device(::open("/dev/fuse", O_RDWR | O_CLOEXEC));
  return device ? "" : "/dev/fuse cannot be opened: " + describeErrno(errno);
}

IdMaps sameIds() {
  return idsWithRootAs(0, 0);
}

IdMaps idsWithRootAs(unsigned user, unsigned group) {
  return {idMap(usersFile, user), idMap(groupsFile, group)};
}

std::vector<std::string> hostMounts() {
  std::set<std::string> points;
  const std::unique_ptr<std::FILE, int (*)(std::FILE*)> table(
      ::setmntent("/proc/self/mounts", "re"), ::endmntent);
  if (!table) throwSystemError("read", "this machine's mounts");
  mntent entry{};
  std::vector<char> line(65'536);
  while (::getmntent_r(table.get(), &entry, line.data(), static_cast<int>(line.size())) !=
         nullptr) {
    if (std::string_view(entry.mnt_type) != "autofs") points.emplace(entry.mnt_dir);
  }
  return {points.begin(), points.end()};
}

}  // namespace batchite::emulator
