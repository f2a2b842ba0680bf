#include "hpc/node/supervisor.hpp"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdint>
#include <ctime>
#include <filesystem>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <nlohmann/json.hpp>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include "hpc/batch/catch_up.hpp"
#include "hpc/batch/orders.hpp"
#include "hpc/batch/tasks.hpp"
#include "hpc/node/program.hpp"
#include "hpc/refusal.hpp"
#include "hpc/syntax/signals.hpp"

namespace batchite::hpc {
namespace {

using namespace std::chrono_literals;
using RealTime = std::chrono::steady_clock;

constexpr timespec bellPause{.tv_nsec = 50'000'000};
/// Batch's clock can jump, so a job with a time limit keeps asking for it.
constexpr auto clockPause = 1s;
/// The least real time that a script gets to handle one signal before the next, even if the clock
/// jumps.
constexpr auto leastWarning = 3s;
/// The time for a process that outlives the script to write its last output, as after
/// `exec > >(tee log)`.
constexpr auto flushTime = 500ms;

enum class Ending : std::uint8_t { none, cancelled, timedOut, requeued };

int dieLike(int status) {
  if (!WIFSIGNALED(status)) return WEXITSTATUS(status);
  const rlimit noCore{};
  setrlimit(RLIMIT_CORE, &noCore);
  std::signal(WTERMSIG(status), SIG_DFL);
  unblockAllSignals();
  raise(WTERMSIG(status));
  return exitBySignal + WTERMSIG(status);
}

/// Gives up after a few seconds.
void awaitBriefly(const std::function<bool()>& condition) {
  for (const auto patience = RealTime::now() + 10s; !condition() && RealTime::now() < patience;)
    std::this_thread::sleep_for(20ms);
}

class ElementSupervisor {
 public:
  ElementSupervisor(BatchClient& client, Job job, Element element, const Allocation& allocation)
      : client_(client),
        job_(std::move(job)),
        element_(std::move(element)),
        allocation_(allocation),
        ledger_(allocation),
        start_(client.now()) {
    const std::vector<Order> earlier = ordersOf(job_.description);
    if (!earlier.empty()) lastOrder_ = earlier.back().serial;
  }

  int run(const std::function<void()>& become) {
    const sigset_t childEnded = blockSignals({SIGCHLD});
    adoptOrphans();
    script_ = forkIntoOwnGroup();
    if (script_ < 0) throwSystemError("start", "the script");
    if (script_ == 0) become();
    while (!isOver()) {
      if (hearsBell() || (watchesClock() && RealTime::now() >= nextLook_)) lookAtJob();
      if (ending_ != Ending::none && isOutOfGrace()) signalAll(SIGKILL);
      sigtimedwait(&childEnded, nullptr, &bellPause);
    }
    killWork();
    return conclude();
  }

 private:
  [[nodiscard]] const JobDescription& about() const { return job_.description; }
  [[nodiscard]] bool hasScript() const { return about().submitter != Submitter::srun; }
  [[nodiscard]] std::string path() const { return taskPath(job_.id, element_.index); }
  [[nodiscard]] bool watchesClock() const {
    return about().minutes != noTimeLimit || ending_ != Ending::none || missedLook_;
  }
  [[nodiscard]] bool isOutOfGrace() const {
    return client_.now() >= endingSince_ + killWait || RealTime::now() >= killTime_;
  }

  /// In a job that is being ended, steps get their time even if the script has gone. Its other
  /// children get a moment, since a shell dies of `SIGTERM` before they can handle it.
  bool isOver() {
    int status = 0;
    pid_t child = 0;
    while ((child = waitpid(-1, &status, WNOHANG)) > 0) {
      if (child != script_) continue;
      status_ = status;
      scriptEnd_ = RealTime::now();
    }
    if (!status_) return false;
    const bool noneLeft = child < 0;
    if (noneLeft) return true;
    if (ending_ == Ending::none) return RealTime::now() >= scriptEnd_ + flushTime;
    return RealTime::now() >= scriptEnd_ + leastWarning && ledger_.running().empty();
  }

  /// Whether the job must be read again. It is true the first time too, to catch orders given
  /// during the start.
  [[nodiscard]] bool hearsBell() const {
    const std::filesystem::path bell = allocation_.folder / bellFile;
    if (std::filesystem::exists(bell)) return false;
    writeTaskFile(bell, "");
    return true;
  }

  /// Reads the job's orders. A failure of Batch is ignored here, so that it does not end the
  /// script.
  void lookAtJob() {
    nextLook_ = RealTime::now() + clockPause;
    try {
      job_ = getJob(client_, job_.id).value_or(job_);
      if (about().watched && !std::exchange(toldOfStart_, true)) catchUp(client_);
      missedLook_ = false;
    } catch (const Refusal&) {
      missedLook_ = true;
    }
    for (const Order& order : ordersOf(about())) {
      if (order.serial <= lastOrder_) continue;
      lastOrder_ = order.serial;
      if (std::ranges::binary_search(order.indices, element_.index)) obey(order);
    }
    if (isCancelled()) beginEnd(Ending::cancelled, "");
    if (about().minutes != noTimeLimit) keepTimeLimit();
  }

  [[nodiscard]] bool isCancelled() const {
    const auto cancelled = parseArraySpec(about().cancelledElements);
    return about().cancelled ||
           (cancelled && std::ranges::binary_search(cancelled->indices, element_.index));
  }

  void keepTimeLimit() {
    const Time limit = start_ + std::chrono::minutes(about().minutes);
    const auto early = parseEarlySignal(about().signal);
    if (early && !warned_ && client_.now() >= limit - std::chrono::seconds(early->seconds)) {
      // A script that has only just started has set no trap yet.
      if (RealTime::now() < realStart_ + clockPause) return;
      obey({early->toScript ? Order::Kind::signalScript : Order::Kind::signalSteps, early->signal});
      warned_ = RealTime::now() + std::min<std::chrono::seconds>(leastWarning, 1s * early->seconds);
    }
    if (client_.now() >= limit && (!warned_ || RealTime::now() >= *warned_))
      beginEnd(Ending::timedOut, " DUE TO TIME LIMIT");
  }

  void obey(const Order& order) {
    switch (order.kind) {
      case Order::Kind::requeue: beginEnd(Ending::requeued, " DUE TO JOB REQUEUE"); break;
      case Order::Kind::signalScript:
        if (hasScript() && !status_) kill(script_, order.signal);
        break;
      case Order::Kind::signalSteps:
        for (const StepRecord& step : ledger_.running()) {
          if (order.step.value_or(step.id) != step.id) continue;
          for (const pid_t process : workOf(step.process)) kill(process, order.signal);
        }
        break;
      case Order::Kind::signalAll: signalAll(order.signal, ledger_.running()); break;
    }
  }

  /// Signals the job's processes. It skips the `srun`s in `spared`, which would pass the signal to
  /// their tasks a second time.
  static void signalAll(int signal, const std::vector<StepRecord>& spared = {}) {
    for (const pid_t process : workOf(getpid())) {
      if (std::ranges::find(spared, process, &StepRecord::process) == spared.end())
        kill(process, signal);
    }
  }

  /// A requeue overrides a time-out, and a cancellation overrides both.
  void beginEnd(Ending ending, std::string_view cause) {
    const Ending before = ending_;
    if (before == Ending::none || (ending != Ending::timedOut && before != Ending::cancelled))
      ending_ = ending;
    if (before != Ending::none) return;
    endingSince_ = client_.now();
    killTime_ = RealTime::now() + killWait;
    const std::string words =
        fmt::format("CANCELLED AT {}{}", formatLocalTime(endingSince_), cause);
    allocation_.announceEnd(words);
    if (hasScript()) writeEndLine(about(), allocation_.values, words);
    signalAll(SIGCONT);
    signalAll(SIGTERM);
  }

  /// Saves the steps. If we ended the job, the script gets its own record of how it exited;
  /// otherwise the task's outcome shows that.
  void saveRecords(int status) {
    std::vector<StepRecord> steps = ledger_.all();
    for (StepRecord& step : steps) {
      if (!step.end) step.signal = SIGKILL;
      step.end = step.end.value_or(allocation_.secondsUntil(client_.now()));
    }
    if (hasScript() && ending_ != Ending::none) {
      steps.push_back({.id = batchStep,
                       .exitCode = WIFEXITED(status) ? WEXITSTATUS(status) : 0,
                       .signal = WIFSIGNALED(status) ? WTERMSIG(status) : 0});
    }
    if (!steps.empty()) saveSteps(client_, job_.id, element_.index, steps);
  }

  /// Ends the tasks that hold the job's other nodes. Batch would count them as failed if it had to
  /// end them itself.
  void freeOtherNodes() {
    for (int node = 1; node < about().batchTasks(); ++node) ringBell(client_, job_, element_, node);
    for (int node = 1; node < about().batchTasks(); ++node) {
      awaitBriefly([&] {
        const std::string holder = taskPath(job_.id, element_.index, node) + "?$select=state";
        if (client_.send({"GET", holder}).json().value("state", "") != "running") return true;
        ringBell(client_, job_, element_, node);
        return false;
      });
    }
  }

  /// Batch runs a release task only where the preparation task has ended.
  void awaitPreparation() {
    awaitBriefly([&] {
      const Json::json_pointer state("/jobPreparationTaskExecutionInfo/state");
      return std::ranges::any_of(
          client_.list(jobPath(job_.id) + "/jobpreparationandreleasetaskstatus"),
          [&](const Json& node) { return node.value(state, "") == "completed"; });
    });
  }

  /// Passes on what only this process knows. If that fails, others learn of the end later or in
  /// less detail, but nothing is wrong.
  void report(int status) try {
    if (ending_ == Ending::requeued) return;
    saveRecords(status);
    freeOtherNodes();
    if (about().endsAtOnce()) awaitPreparation();
    if (!job_.isArray()) return;
    job_ = getJob(client_, job_.id).value_or(job_);
    const bool succeeded = status == 0 && ending_ == Ending::none;
    if (about().watched)
      catchUpAfter(client_, job_.id, element_.index,
                   succeeded ? JobState::completed : JobState::failed);
  } catch (const Refusal& refusal) {
    Voice{"slurmstepd"}.error(refusal.what());
  }

  void endAsCancelled() {
    const auto isOtherUnderWay = [&](const Element& other) {
      return other.index != element_.index && other.underWay();
    };
    if (about().cancelled && std::ranges::none_of(listElements(client_, job_), isOtherUnderWay)) {
      terminateJob(client_, job_.id);
    } else {
      terminateElement(client_, job_, element_);
    }
  }

  int conclude() {
    const int status = status_.value_or(0);
    // A script can order its own end and exit before the next look.
    if (hearsBell()) lookAtJob();
    report(status);
    switch (ending_) {
      case Ending::none: return dieLike(status);
      case Ending::requeued: limitTask(client_, path(), Duration::zero(), /*again=*/true); return 1;
      case Ending::cancelled: endAsCancelled(); break;
      case Ending::timedOut: limitTask(client_, path(), 1s); break;
    }
    // Batch is about to kill this process, and must record its own reason for that.
    std::this_thread::sleep_for(killWait);
    return 1;
  }

  BatchClient& client_;
  Job job_;
  Element element_;
  const Allocation& allocation_;
  StepLedger ledger_;
  Time start_;
  RealTime::time_point realStart_ = RealTime::now();
  pid_t script_ = 0;
  std::optional<int> status_;
  RealTime::time_point scriptEnd_;
  int lastOrder_ = 0;
  bool toldOfStart_ = false;
  bool missedLook_ = false;
  RealTime::time_point nextLook_;
  std::optional<RealTime::time_point> warned_;  ///< The job is not ended before then.
  Ending ending_ = Ending::none;
  Time endingSince_;
  RealTime::time_point killTime_;
};

}  // namespace

int superviseElement(BatchClient& client, const Job& job, const Element& element,
                     const Allocation& allocation, const std::function<void()>& become) {
  // This process enforces the time limit itself, because Batch would kill the task with no warning
  // signal.
  if (job.description.minutes != noTimeLimit || !job.description.orders.empty())
    limitTask(client, taskPath(job.id, element.index), Duration::zero());
  return ElementSupervisor(client, job, element, allocation).run(become);
}

}  // namespace batchite::hpc
