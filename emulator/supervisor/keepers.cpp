#include "emulator/supervisor/keepers.hpp"

#include <cerrno>
#include <csignal>
#include <cstdlib>
#include <ctime>

#include <search.h>
#include <sys/wait.h>
#include <unistd.h>

#include "emulator/supervisor/children.hpp"
#include "emulator/supervisor/keeper.hpp"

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

bool isKeeper(pid_t process) {
  return byKeeper.find({.keeper = process}) != nullptr;
}

void askToStop(pid_t keeper) {
  ::kill(keeper, SIGTERM);
  // A task may have suspended its keeper.
  ::kill(keeper, SIGCONT);
}

/// The run of a child that has ended, if that was a keeper.
KeptRun forget(pid_t child) {
  KeptRun* found = byKeeper.find({.keeper = child});
  if (found == nullptr) return {};
  const KeptRun run = *found;
  byRun.remove(found);
  byKeeper.remove(found);
  std::free(found);
  return run;
}

}  // namespace

void launchKeeper(const Request& request, char* text) {
  const pid_t supervisor = ::getpid();
  const pid_t keeper = ::fork();
  if (keeper == 0) {
    keepRun(request, text, supervisor);
    ::_exit(0);
  }
  if (keeper < 0) {
    sendReport({.run = request.run, .event = Event::setupFailed, .code = errno});
    return;
  }
  auto* run = static_cast<KeptRun*>(std::malloc(sizeof(KeptRun)));
  if (run == nullptr) std::abort();
  *run = {.run = request.run, .keeper = keeper};
  byRun.add(run);
  byKeeper.add(run);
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
  return byKeeper.any() != nullptr;
}

void forgetKeepers() {
  byRun = {};
  byKeeper = {};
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
