#include "emulator/supervisor/keepers.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>
#include <new>
#include <span>
#include <utility>

#include <fcntl.h>
#include <search.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <unistd.h>

#include "emulator/supervisor/children.hpp"
#include "emulator/supervisor/keeper.hpp"
#include "emulator/supervisor/request_text.hpp"

namespace batchite::supervisor {
namespace {

struct KeptRun {
  std::uint64_t run = 0;
  pid_t keeper = 0;
  bool killed = false;
};

/// The runs, by one of their members. It is libc's tree, because a `std::map` would need libstdc++.
template <auto key>
class RunIndex {
 public:
  void add(KeptRun* run) {
    if (::tsearch(run, &root_, compare) == nullptr) std::abort();
  }
  void remove(const KeptRun* run) { ::tdelete(run, &root_, compare); }
  [[nodiscard]] KeptRun* find(const KeptRun& like) const {
    return runAt(::tfind(&like, &root_, compare));
  }
  /// Null if there is none.
  [[nodiscard]] KeptRun* any() const { return runAt(root_); }

 private:
  static KeptRun* runAt(void* node) {
    return node != nullptr ? *static_cast<KeptRun**>(node) : nullptr;
  }
  static int compare(const void* left, const void* right) {
    const auto first = static_cast<const KeptRun*>(left)->*key;
    const auto second = static_cast<const KeptRun*>(right)->*key;
    return first < second ? -1 : static_cast<int>(first > second);
  }

  void* root_ = nullptr;
};

RunIndex<&KeptRun::run> byRun;
RunIndex<&KeptRun::keeper> byKeeper;
std::size_t keeperCount = 0;

bool isKeeper(pid_t process) {
  return byKeeper.find({.keeper = process}) != nullptr;
}

/// A keeper that is reused for one run after another, because a fork costs as much as a short
/// command.
struct Standing {
  pid_t keeper = 0;  ///< 0 for a free place.
  int socket = -1;
  std::uint32_t view = 0;
  std::atomic<bool> isIdle = false;  ///< The keeper sets it, before it reports its run's end.
};
using StandingKeepers = std::array<Standing, 8>;
StandingKeepers* standing = nullptr;

/// They are in memory that the keepers share. Empty if there is none to be had.
std::span<Standing> standingKeepers() {
  if (standing == nullptr) {
    void* memory = ::mmap(nullptr, sizeof *standing, PROT_READ | PROT_WRITE,
                          MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    if (memory == MAP_FAILED) return {};
    standing = new (memory) StandingKeepers;
  }
  return *standing;
}

/// Its place stays taken until it has been reaped.
void dismiss(Standing& one) {
  if (one.socket >= 0) ::close(std::exchange(one.socket, -1));
}

Standing* standingAs(pid_t keeper) {
  const std::span<Standing> all = standingKeepers();
  const auto found = std::ranges::find(all, keeper, &Standing::keeper);
  return found != all.end() ? &*found : nullptr;
}

bool handToIdleKeeper(const Request& request, const char* text) {
  for (Standing& one : standingKeepers()) {
    if (one.socket < 0 || one.view != request.view || !one.isIdle.exchange(false)) continue;
    if (!forward(one.socket, request, text)) continue;
    KeptRun* kept = byKeeper.find({.keeper = one.keeper});
    byRun.remove(kept);
    kept->run = request.run;
    byRun.add(kept);
    return true;
  }
  return false;
}

void askToStop(pid_t keeper) {
  if (Standing* one = standingAs(keeper)) dismiss(*one);
  ::kill(keeper, SIGTERM);
  // A task may have suspended its keeper.
  ::kill(keeper, SIGCONT);
}

/// The run of a child that has ended, if that was a keeper.
KeptRun forget(pid_t child) {
  KeptRun* found = byKeeper.find({.keeper = child});
  if (found == nullptr) return {};
  if (Standing* one = standingAs(child)) {
    dismiss(*one);
    one->keeper = 0;
  }
  const KeptRun run = *found;
  byRun.remove(found);
  byKeeper.remove(found);
  --keeperCount;
  std::free(found);
  return run;
}

}  // namespace

void launchKeeper(const Request& request, char* text) {
  // Only a plain run's keeper is reused. Confinement cannot be undone, and the other kinds may stay
  // busy after their report.
  const bool leavesNoTrace = request.action == Action::launch && !request.isConfined &&
                             !request.hasNameGuard && !request.hasCleanUp;
  if (leavesNoTrace && handToIdleKeeper(request, text)) return;

  Standing* place = leavesNoTrace ? standingAs(0) : nullptr;
  std::array ends{-1, -1};
  if (place != nullptr && ::socketpair(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0, ends.data()) != 0)
    place = nullptr;
  if (place != nullptr) place->isIdle = false;

  const pid_t supervisor = ::getpid();
  const pid_t keeper = ::fork();
  if (keeper == 0) {
    ::close(requestDescriptor);
    if (place != nullptr) ::dup3(ends[1], requestDescriptor, O_CLOEXEC);
    keepRuns(request, text, supervisor, place != nullptr ? &place->isIdle : nullptr);
    ::_exit(0);
  }
  if (keeper < 0) sendReport({.run = request.run, .event = Event::setupFailed, .code = errno});
  if (place != nullptr) {
    ::close(ends[1]);
    place->keeper = std::max(keeper, 0);
    place->socket = ends[0];
    place->view = request.view;
    if (keeper < 0) dismiss(*place);
  }
  if (keeper < 0) return;

  auto* run = static_cast<KeptRun*>(std::malloc(sizeof(KeptRun)));
  if (run == nullptr) std::abort();
  *run = {.run = request.run, .keeper = keeper};
  byRun.add(run);
  byKeeper.add(run);
  ++keeperCount;
}

void dismissStandingKeepers() {
  for (Standing& one : standingKeepers()) dismiss(one);
}

void killKeeper(std::uint64_t run) {
  if (KeptRun* found = byRun.find({.run = run})) {
    found->killed = true;
    askToStop(found->keeper);
  } else {
    sendReport({.run = run, .event = Event::killFinished});
  }
}

bool hasKeepers() {
  return keeperCount > 0;
}

bool hasRuns() {
  const auto isIdle = [](const Standing& one) { return one.keeper != 0 && one.isIdle; };
  return std::cmp_greater(keeperCount, std::ranges::count_if(standingKeepers(), isIdle));
}

void forgetKeepers() {
  byRun = {};
  byKeeper = {};
  keeperCount = 0;
  standing = nullptr;
}

void reapChildren(bool (*owned)(pid_t), void (*onOwnedEnded)(pid_t)) {
  int status = 0;
  for (pid_t child = 0; (child = ::waitpid(-1, &status, WNOHANG)) > 0;) {
    const KeptRun ended = forget(child);
    if (ended.keeper == 0 && owned(child)) onOwnedEnded(child);
    if (ended.keeper == 0) continue;
    if (status != 0) {
      endDescendants({isKeeper, owned});
      sendReport({.run = ended.run, .event = Event::keeperLost});
    }
    if (ended.killed) sendReport({.run = ended.run, .event = Event::killFinished});
  }
}

void stopKeepers() {
  while (const KeptRun* run = byRun.any()) {
    askToStop(run->keeper);
    byRun.remove(run);
  }
  const timespec patience{.tv_sec = 10, .tv_nsec = 0};
  do {
    for (pid_t child = 0; (child = ::waitpid(-1, nullptr, WNOHANG)) > 0;) forget(child);
  } while (byKeeper.any() != nullptr && awaitSignal({SIGCHLD}, &patience) > 0);
}

}  // namespace batchite::supervisor
