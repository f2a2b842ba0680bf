#include <mutex>
#include <optional>
#include <unordered_set>
#include <utility>
#include <variant>

#include <fmt/core.h>

#include "emulator/nodes/cmd_shim.hpp"
#include "emulator/nodes/command_line.hpp"
#include "emulator/nodes/disk_files.hpp"
#include "emulator/nodes/launch_error.hpp"
#include "emulator/nodes/node_host.hpp"
#include "emulator/nodes/supervisor_link.hpp"
#include "emulator/nodes/work_queue.hpp"

namespace batchite::emulator {
namespace {

/// The runs whose end the scheduler still wants to hear of.
class AwaitedRuns {
 public:
  void add(scheduler::RunId run) {
    const std::scoped_lock lock(mutex_);
    runs_.insert(run);
  }
  bool remove(scheduler::RunId run) {
    const std::scoped_lock lock(mutex_);
    return runs_.erase(run) != 0;
  }
  bool contains(scheduler::RunId run) {
    const std::scoped_lock lock(mutex_);
    return runs_.contains(run);
  }
  void clear() {
    const std::scoped_lock lock(mutex_);
    runs_.clear();
  }

 private:
  std::mutex mutex_;
  std::unordered_set<scheduler::RunId> runs_;
};

class ProcessHost final : public NodeHost {
 public:
  explicit ProcessHost(ProcessHostSettings settings) : settings_(std::move(settings)) {}
  ~ProcessHost() override { awaited_.clear(); }

  void apply(scheduler::Effect effect) override {
    if (const auto* run = std::get_if<scheduler::StartProcess>(&effect)) awaited_.add(run->run);
    if (const auto* kill = std::get_if<scheduler::KillProcess>(&effect)) awaited_.remove(kill->run);
    worker_.post([this, effect = std::move(effect)] {
      try {
        std::visit([this](const auto& step) { perform(step); }, effect);
      } catch (const std::system_error& error) {
        warn(fmt::format("A node's files could not be changed. {}.", error.what()));
      }
    });
  }

  void withFiles(std::function<void(api::NodeFiles&)> work) override {
    worker_.post([this, work = std::move(work)] { work(settledFiles()); });
  }

 private:
  void perform(const scheduler::StartProcess& run) {
    if (run.onlySetsUpNode) {
      report({run.run, 0});
      return;
    }
    try {
      const std::string diskPath = run.keepsDirectory()
                                       ? scratch_.disk(run.directory.disk).path()
                                       : settledFiles().prepare(run.directory, run.os);
      if (awaited_.contains(run.run)) launch(planLaunch(run, diskPath));
    } catch (const LaunchError& error) {
      report({run.run, error.fault, error.what()});
    } catch (const std::system_error& error) {
      report({run.run, setupFault(error.code().value()), fmt::format("{}.", error.what())});
    }
  }

  void perform(const scheduler::KillProcess& kill) {
    if (supervisor_) supervisor_->kill(kill.run);
  }

  void perform(const scheduler::LeaveFiles& task) { settledFiles().leave(task); }

  void perform(const scheduler::RemoveFiles& removal) { settledFiles().discard(removal.directory); }

  /// The files, once no killed process can write to them or hold a port that its successor needs.
  DiskFiles& settledFiles() {
    if (supervisor_) supervisor_->awaitKills();
    return files_;
  }

  Launch planLaunch(const scheduler::StartProcess& run, const std::string& diskPath) {
    if (run.container)
      throw LaunchError("batchite cannot run containers.",
                        scheduler::LaunchFault::invalidContainer);
    const std::string directory = diskPath + '/' + run.directory.path;
    Launch plan{.run = run.run,
                .keepLeftovers = keepsLeftovers(run.kind),
                .workingDirectory = directory + "/wd",
                .outputFile = directory + "/stdout.txt",
                .errorFile = directory + "/stderr.txt",
                .variables = taskEnvironment(settings_, run, diskPath)};
    plan.arguments = commandWords(run, plan.variables);
    plan.program = findProgram(plan.arguments.front(), plan.variables, plan.workingDirectory);
    return plan;
  }

  std::vector<std::string> commandWords(const scheduler::StartProcess& run,
                                        const Environment& variables) {
    if (run.commandLine.find('\0') != std::string::npos) {
      throw LaunchError("The command line holds a NUL character.");
    }
    auto shimmed = settings_.cmdShim ? shimCmd(run.commandLine, variables) : std::nullopt;
    if (!shimmed) return splitCommandLine(run.commandLine);
    if (run.os == scheduler::OperatingSystem::gnuLinux && !std::exchange(warnedOfShim_, true)) {
      warn(
          "A task on a Linux pool starts with `cmd /c`. It runs by `sh -c` here, but Azure would "
          "fail it with CommandProgramNotFound. Set the option cmdShim to false to turn this off.");
    }
    return std::move(*shimmed);
  }

  void launch(const Launch& plan) {
    if (supervisor_ && supervisor_->launch(plan)) return;
    supervisor_.emplace(scratch_.path(),
                        [this](scheduler::ProcessEnded ended) { report(std::move(ended)); });
    if (!supervisor_->launch(plan)) throw LaunchError("The task supervisor died as it started.");
  }

  void report(scheduler::ProcessEnded ended) {
    if (awaited_.remove(ended.run) && settings_.onEnded) settings_.onEnded(std::move(ended));
  }

  void warn(std::string text) const {
    if (settings_.onWarning) settings_.onWarning(std::move(text));
  }

  // Destroyed from the last up: the queued work is done, then processes end, then files go.
  ProcessHostSettings settings_;
  AwaitedRuns awaited_;
  bool warnedOfShim_ = false;
  Scratch scratch_;
  DiskFiles files_{scratch_};
  std::optional<SupervisorLink> supervisor_;
  WorkQueue worker_;
};

}  // namespace

std::unique_ptr<NodeHost> makeProcessHost(ProcessHostSettings settings) {
  return std::make_unique<ProcessHost>(std::move(settings));
}

}  // namespace batchite::emulator
