#include "hpc/commands/follow.hpp"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <ctime>
#include <thread>
#include <utility>

#include <fmt/format.h>

#include "hpc/batch/catch_up.hpp"
#include "hpc/batch/jobs.hpp"
#include "hpc/commands/job_changes.hpp"
#include "hpc/refusal.hpp"

namespace batchite::hpc {
namespace {

using std::chrono::milliseconds;
using std::chrono::steady_clock;

constexpr std::size_t outputChunkBytes = 4'194'304;

sigset_t interruptSignals() {
  sigset_t signals;
  sigemptyset(&signals);
  for (const int signal : {SIGINT, SIGTERM, SIGHUP, SIGPIPE}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    // `nohup` ignores SIGHUP. A blocked signal is queued even if it is ignored, so leave it out.
    if (signal != SIGHUP || action.sa_handler != SIG_IGN) sigaddset(&signals, signal);
  }
  return signals;
}

/// Polls a job, often at first. Now and then it runs `catchUp`, in case the job waits for that.
class Watch {
 public:
  explicit Watch(int id) : id_(id) {}

  Job job() {
    if (steady_clock::now() > nextCatchUp_) {
      catchUp(client);
      nextCatchUp_ = steady_clock::now() + catchUpPause;
    }
    if (auto job = getJob(client, id_)) return std::move(*job);
    throw Refusal(fmt::format("Job {} no longer found and exit code not found", id_));
  }

  [[nodiscard]] steady_clock::duration age() const { return steady_clock::now() - start_; }

  [[nodiscard]] std::chrono::nanoseconds pause() const {
    return std::clamp<std::chrono::nanoseconds>(age() / 10, milliseconds(10), milliseconds(250));
  }

  BatchClient client;

 private:
  static constexpr auto catchUpPause = std::chrono::seconds(2);

  int id_;
  steady_clock::time_point start_ = steady_clock::now();
  steady_clock::time_point nextCatchUp_ = start_ + catchUpPause;
};

struct OutputCopy {
  const char* file;
  bool (*write)(std::string_view);
  std::size_t copied = 0;
  bool lost = false;

  /// Copies the next piece. Returns whether more is waiting.
  bool advance(BatchClient& client, const std::string& task, const Element& element) {
    const BatchAnswer answer = client.send(
        {"GET",
         fmt::format("{}/files/{}", task, file),
         "",
         {{"ocp-range", fmt::format("bytes={}-{}", copied, copied + outputChunkBytes - 1)}}},
        {"InvalidRange", "FileNotFound", "TaskFilesUnavailable", "TaskFilesCleanedup",
         "NodeNotReady", "OperationInvalidForCurrentState"});
    lost = element.finished() && !answer.ok() && answer.error != "InvalidRange";
    if (!answer.ok()) return false;
    copied += answer.body.size();
    return write(answer.body) && answer.body.size() == outputChunkBytes;
  }
};

int exitCodeOfFollowed(const Voice& voice, int id, const Element& element) {
  voice.error(element.failure);
  if (element.state == JobState::completed || element.state == JobState::failed) {
    return element.signal != 0 ? exitBySignal + element.signal : element.exitCode;
  }
  if (!element.start) throw Refusal("Job allocation " + std::to_string(id) + " has been revoked");
  voice.error(fmt::format(
      "Job {} {}", id, element.state == JobState::timeout ? "ran out of time" : "was cancelled"));
  return exitBySignal + SIGTERM;
}

}  // namespace

int awaitJob(int id) {
  Watch watch(id);
  Job job = watch.job();
  for (; !job.ended && unfinishedElements(watch.client, job) > 0; job = watch.job()) {
    std::this_thread::sleep_for(watch.pause());
  }
  catchUp(watch.client);
  int highest = 0;
  for (const Element& element : listElements(watch.client, job)) {
    highest = std::max({highest, element.exitCode, element.state == JobState::completed ? 0 : 1});
  }
  return highest;
}

void holdInterrupts() {
  const sigset_t signals = interruptSignals();
  sigprocmask(SIG_BLOCK, &signals, nullptr);
}

int followJob(const Voice& voice, int id) {
  const sigset_t interrupts = interruptSignals();
  Watch watch(id);
  OutputCopy output{"stdout.txt", writeOutput};
  OutputCopy error{"stderr.txt", writeError};
  bool toldOfWait = false;
  int restarts = 0;
  for (;;) {
    const Job job = watch.job();
    const Element element = listElements(watch.client, job).front();
    if (std::exchange(restarts, element.restarts) != element.restarts) {
      voice.say(fmt::format("job {} lost its node, and starts again", id));
      output.copied = error.copied = 0;
    }
    const bool waits = element.state == JobState::pending;
    if (waits ? !toldOfWait && watch.age() > std::chrono::seconds(2)
              : toldOfWait && element.start) {
      voice.say(fmt::format("job {} {} resources", id,
                            waits ? "queued and waiting for" : "has been allocated"));
      toldOfWait = waits;
    }
    bool more = false;
    for (OutputCopy* copy : {&output, &error}) {
      if (element.start && copy->advance(watch.client, taskPath(id, element.index), element))
        more = true;
    }
    if (element.finished() && !more) {
      if (output.lost) voice.warn("the node has gone, so the end of the output may be missing");
      return exitCodeOfFollowed(voice, id, element);
    }
    const timespec pause{.tv_nsec = more ? 0 : watch.pause().count()};
    if (const int signal = sigtimedwait(&interrupts, nullptr, &pause); signal > 0) {
      if (signal != SIGPIPE) voice.say("forcing job termination");
      cancelAndWait(watch.client, {{job, listElements(watch.client, job), /*whole=*/true}});
      return exitBySignal + signal;
    }
  }
}

}  // namespace batchite::hpc
