#include "hpc/node/step.hpp"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstring>
#include <map>
#include <mutex>
#include <optional>
#include <thread>
#include <utility>
#include <vector>

#include <fmt/format.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "api/partitions/cluster_commands.hpp"
#include "hpc/batch/orders.hpp"
#include "hpc/node/program.hpp"
#include "hpc/node/step_shape.hpp"
#include "hpc/node/streams.hpp"
#include "hpc/node/variables.hpp"
#include "hpc/refusal.hpp"

namespace batchite::hpc {
namespace {

using Shares = std::vector<StepShare>;

/// Asks Batch for the time, because its clock can jump. Empty if Batch does not answer, so that the
/// step does not fail for that.
std::optional<int> secondsRun(const Allocation& allocation) try {
  BatchClient client(
      Account::ofTask(environmentOfAncestor(api::runTaskCommand).value_or(Variables())));
  client.send({"GET", jobPath(allocation.values.arrayJobId) + "?$select=id"});
  return allocation.secondsUntil(client.now());
} catch (const Refusal&) {
  return std::nullopt;
}

/// Takes CPUs and an id for the step, if enough are free.
std::optional<Shares> claimCpus(const Allocation& allocation, StepLedger& ledger,
                                const StepShape& shape, StepRecord& record) {
  const std::scoped_lock lock(ledger);
  std::vector<int> taken(allocation.nodes.size());
  for (const StepRecord& other : ledger.running()) {
    if (other.overlaps || record.overlaps) continue;
    for (const auto& [node, cpus] : other.cpus) taken.at(node) += cpus;
  }
  auto shares = shape.place(taken);
  if (!shares) return shares;
  record.id = ledger.nextId();
  for (const StepShare& share : *shares) {
    record.tasks += share.tasks;
    record.cpus[share.node] = share.cpus;
  }
  ledger.add(record);
  return shares;
}

/// Returns when another step has started or ended, or after a second, in case one was killed.
void awaitChange(const StepLedger& ledger, std::size_t size) {
  for (int look = 0; look < 50 && ledger.size() == size; ++look)
    std::this_thread::sleep_for(std::chrono::milliseconds(20));
}

Shares awaitCpus(const Allocation& allocation, const Step& step, StepLedger& ledger,
                 StepRecord& record) {
  const int id = allocation.values.jobId;
  const StepShape shape(allocation.job, allocation.nodes, id, step.options, step.wishes);
  const auto firstTry = std::chrono::steady_clock::now();
  const auto say = [&](const std::string& news) { Voice{"srun"}.say(step.quiet ? "" : news); };
  const auto refuse = [&](const char* reason) {
    throw Refusal(fmt::format("Unable to create step for job {}: {}", id, reason));
  };
  for (bool waited = false;; waited = true) {
    if (!allocation.announcedEnd().empty()) refuse("Job/step already completing or completed");
    const std::size_t size = ledger.size();
    if (auto shares = claimCpus(allocation, ledger, shape, record)) {
      if (waited) {
        say(fmt::format("Step created for job {}", id));
        record.start = secondsRun(allocation).value_or(record.start);
        ledger.add(record);
      }
      return std::move(*shares);
    }
    const std::optional<int> patience = step.wishes.patience;
    if (patience && (*patience <= 1 || std::chrono::steady_clock::now() >=
                                           firstTry + std::chrono::seconds(*patience)))
      refuse("Requested nodes are busy");
    if (!waited) {
      say(fmt::format(
          "Job {} step creation temporarily disabled, retrying (Requested nodes are busy)", id));
    }
    awaitChange(ledger, size);
  }
}

/// In the order of their ranks.
std::vector<PatternValues> tasksOf(const Allocation& allocation, const Shares& shares,
                                   const StepRecord& record, bool cyclic) {
  std::vector<PatternValues> tasks;
  for (int node = 0; node < std::ssize(shares); ++node) {
    for (int local = 0; local < shares[node].tasks; ++local) {
      PatternValues& values = tasks.emplace_back(allocation.values);
      values.step = record.id;
      values.localRank = local;
      values.nodeNumber = node;
      values.nodeName = allocation.nodes.at(shares[node].node);
    }
  }
  if (cyclic) std::ranges::stable_sort(tasks, {}, &PatternValues::localRank);
  for (int rank = 0; rank < std::ssize(tasks); ++rank) tasks[rank].rank = rank;
  return tasks;
}

/// As in Slurm, standard input is read and passed on whether the tasks want it or not, unless it is
/// a device such as `/dev/null`.
bool canShareInput() {
  struct stat input{};
  if (fstat(STDIN_FILENO, &input) != 0) return true;
  return S_ISCHR(input.st_mode) && isatty(STDIN_FILENO) == 0;
}

/// Starts a step's tasks, and passes signals and streams on until they have ended.
class StepRunner {
 public:
  StepRunner(const Allocation& allocation, const Step& step, Shares shares, StepRecord& record)
      : allocation_(allocation),
        step_(step),
        shares_(std::move(shares)),
        record_(record),
        tasks_(tasksOf(allocation, shares_, record, step.options.cyclic)),
        signals_(watchSignals(
            blockSignals({SIGCHLD, SIGINT, SIGTERM, SIGHUP, SIGUSR1, SIGUSR2, SIGALRM}))) {
    blockSignals({SIGPIPE});
    std::signal(SIGCHLD, SIG_DFL);
    adoptOrphans();
  }

  void run() {
    Variables variables = step_.variables;
    addStepVariables(variables, tasks_);
    for (const PatternValues& values : tasks_) startOutputFiles(allocation_, step_.options, values);
    for (const PatternValues& values : tasks_) start(values, variables);
    while (!running_.empty()) {
      std::vector<pollfd> watched{{.fd = signals_.get(), .events = POLLIN}};
      input_.watch(watched);
      output_.watch(watched);
      if (poll(watched.data(), watched.size(), -1) < 0) continue;
      input_.advance(watched);
      output_.advance(watched);
      if (watched.front().revents != 0) takeSignal();
    }
    killWork();
    output_.finish();
    tellOfJobsEnd();
  }

 private:
  /// The descriptors that the task gets in place of this process's.
  std::map<int, Descriptor> streamsFor(const PatternValues& values, JobDescription& files) {
    std::map<int, Descriptor> streams;
    if (const auto reader = parseCount(files.input)) {
      files.input = *reader == values.rank ? "" : "/dev/null";
    }
    if (files.input.empty() && !canShareInput()) streams[STDIN_FILENO] = input_.addTask();
    if (!files.label) return streams;
    const std::size_t width = std::to_string(tasks_.size() - 1).size();
    for (const int stream : {STDOUT_FILENO, STDERR_FILENO}) {
      Descriptor destination = openOutput(stream, files, values);
      // No error here: the task will fail to open the file too, and will say why.
      if (!destination) return streams;
      streams[stream] =
          output_.addStream(std::move(destination), fmt::format("{:>{}}: ", values.rank, width));
    }
    files.output = files.error = "";
    return streams;
  }

  void start(const PatternValues& values, Variables& variables) {
    JobDescription files = step_.options;
    const std::map<int, Descriptor> streams = streamsFor(values, files);
    const pid_t child = forkIntoOwnGroup();
    if (child < 0) throwSystemError("start", "a task");
    if (child == 0) {
      endWithParent();
      for (const auto& [stream, end] : streams) dup2(end.get(), stream);
      redirectOutputs(files, values);
      addTaskVariables(variables, values, tasks_, shares_[values.nodeNumber].cpus);
      becomeProgram(step_.command, variables, files, values);
    }
    running_[child] = fmt::format("{}: task {}", values.nodeName, values.rank);
  }

  static void signalTasks(int signal) {
    for (const pid_t process : workOf(getpid())) kill(process, signal);
  }

  /// Returns whether the job is being ended, in which case its supervisor signals the tasks.
  bool tellOfJobsEnd() {
    if (jobEnds_) return true;
    const std::string words = allocation_.announcedEnd();
    jobEnds_ = !words.empty();
    if (jobEnds_) writeEndLine(step_.options, tasks_.front(), words);
    return jobEnds_;
  }

  void takeSignal() {
    const int signal = readSignal(signals_.get()).value_or(SIGCHLD);
    if (signal == SIGTERM || signal == SIGHUP) {
      if (!tellOfJobsEnd()) signalTasks(SIGKILL);
    } else if (signal != SIGCHLD) {
      signalTasks(signal == SIGALRM ? SIGKILL : signal);
    }
    int status = 0;
    for (pid_t child = 0; (child = waitpid(-1, &status, WNOHANG)) > 0;) {
      const auto task = running_.extract(child);
      if (task && status != 0) noteFailure(task.mapped(), status);
    }
  }

  void noteFailure(const std::string& task, int status) {
    if (WIFSIGNALED(status)) {
      record_.signal = std::max(record_.signal, WTERMSIG(status));
      Voice{"srun"}.error(fmt::format("{}: {}", task, strsignal(WTERMSIG(status))));
    } else {
      record_.exitCode = std::max(record_.exitCode, WEXITSTATUS(status));
      Voice{"srun"}.error(fmt::format("{}: Exited with exit code {}", task, WEXITSTATUS(status)));
    }
    if (step_.options.killOnBadExit && !std::exchange(killed_, true)) {
      signalTasks(SIGTERM);
      alarm(killWait.count());
    }
  }

  const Allocation& allocation_;
  const Step& step_;
  Shares shares_;
  StepRecord& record_;
  std::vector<PatternValues> tasks_;
  Descriptor signals_;
  InputBroadcast input_;
  LabelledOutput output_;
  std::map<pid_t, std::string> running_;
  bool jobEnds_ = false;
  bool killed_ = false;
};

}  // namespace

int runStep(const Allocation& allocation, const Step& step) {
  StepLedger ledger(allocation);
  StepRecord record{.process = getpid(),
                    .start = secondsRun(allocation).value_or(0),
                    .overlaps = step.wishes.overlap,
                    .name = step.options.name};
  Shares shares = awaitCpus(allocation, step, ledger, record);
  StepRunner(allocation, step, std::move(shares), record).run();
  if (record.signal != 0) record.exitCode = 0;
  record.end = secondsRun(allocation).value_or(record.start);
  ledger.add(record);
  return record.signal != 0 ? exitBySignal + record.signal : record.exitCode;
}

}  // namespace batchite::hpc
