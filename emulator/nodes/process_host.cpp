#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <variant>

#include <fmt/core.h>

#include "emulator/nodes/awaited_runs.hpp"
#include "emulator/nodes/commands/cmd_shim.hpp"
#include "emulator/nodes/commands/command_line.hpp"
#include "emulator/nodes/commands/environment.hpp"
#include "emulator/nodes/commands/wrapping.hpp"
#include "emulator/nodes/disks/disk_files.hpp"
#include "emulator/nodes/node_host.hpp"
#include "emulator/platform/launch.hpp"
#include "emulator/platform/supervisor_link.hpp"
#include "emulator/platform/work_queue.hpp"

namespace batchite::emulator {
namespace {

class ProcessHost final : public NodeHost {
 public:
  explicit ProcessHost(ProcessHostSettings settings) : settings_(std::move(settings)) {}
  ~ProcessHost() override {
    awaited_.clear();
    transfers_.close();
  }

  void apply(scheduler::Effect effect) override {
    if (const auto* run = std::get_if<scheduler::StartProcess>(&effect)) awaited_.add(run->run);
    if (const auto* kill = std::get_if<scheduler::KillProcess>(&effect)) awaited_.remove(kill->run);
    worker_.post([this, effect = std::move(effect)]() mutable {
      try {
        std::visit([this](auto& step) { perform(step); }, effect);
      } catch (const std::system_error& error) {
        warn(fmt::format("A node's files could not be changed. {}.", error.what()));
      }
    });
  }

  void withFiles(std::function<void(api::NodeFiles&)> work) override {
    worker_.post([this, work = std::move(work)] { work(settledFiles()); });
  }

 private:
  /// A run goes from here to `fetchInputs`, `start`, `onExit` and `report`.
  void perform(scheduler::StartProcess& process) {
    const auto run = std::make_shared<const scheduler::StartProcess>(std::move(process));
    reportingFaults(run->run, [&] {
      const std::string diskPath = run->onlySetsUpNode || run->keepsDirectory()
                                       ? scratch_.disk(run->directory.disk).path()
                                       : settledFiles().prepare(run->directory, run->os);
      const auto stop = awaited_.stopToken(run->run);
      if (!stop) return;
      if (run->hasInputs() || !run->mounts.empty()) {
        fetchInputs({run, diskPath, *stop});
      } else {
        start({run, diskPath, *stop});
      }
    });
  }

  void fetchInputs(const PlacedRun& run) {
    if (run.process->onlySetsUpNode) warnOfUnmappedMounts(*run.process);
    transfers_.fetchInputs(run, [this, run](std::optional<scheduler::TransferFailure> failure) {
      const scheduler::RunId id = run.process->run;
      if (failure) {
        report({.run = id,
                .outcome = scheduler::LaunchFault::launchFailed,
                .transferFailure = std::move(failure)});
      } else if (run.process->onlySetsUpNode) {
        report({id, 0});
      } else {
        worker_.post([this, run, id] { reportingFaults(id, [&] { start(run); }); });
      }
    });
  }

  void start(const PlacedRun& run) {
    if (run.stop.stop_requested()) return;
    const scheduler::StartProcess& process = *run.process;
    const Launch plan = planLaunch(process, run.diskPath);
    if (!process.outputFiles.empty()) {
      awaited_.setUpload(process.run, {run, taskEnvironment(settings_, process, run.diskPath)});
    }
    if (process.hasInputs()) progress({process.run});
    launch(plan);
  }

  void onExit(scheduler::ProcessEnded ended) {
    auto upload = awaited_.takeUpload(ended.run);
    const int* exitCode = std::get_if<int>(&ended.outcome);
    if (!upload || exitCode == nullptr) {
      report(std::move(ended));
      return;
    }
    progress({ended.run, *exitCode});
    transfers_.sendOutputs(upload->run, std::move(upload->variables), *exitCode,
                           [this, ended](std::optional<scheduler::TransferFailure> failure) {
                             scheduler::ProcessEnded uploaded = ended;
                             uploaded.transferFailure = std::move(failure);
                             report(std::move(uploaded));
                           });
  }

  void reportingFaults(scheduler::RunId run, const std::function<void()>& step) {
    try {
      step();
    } catch (const LaunchError& error) {
      report({run, error.fault, error.what()});
    } catch (const std::system_error& error) {
      report({run, setupFault(error.code().value()), fmt::format("{}.", error.what())});
    }
  }

  void warnOfUnmappedMounts(const scheduler::StartProcess& run) const {
    for (const scheduler::Mount& mount : run.mounts) {
      if (settings_.storage.mounts.contains(mount.path)) continue;
      warn(fmt::format(R"(The mount {} is not in "mounts", so it is a folder that starts empty.)",
                       mount.path));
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
    const std::string directory = diskPath + '/' + run.directory.path;
    Launch plan{.run = run.run,
                .keepLeftovers = keepsLeftovers(run.kind),
                .workingDirectory = directory + "/wd",
                .outputFile = directory + "/stdout.txt",
                .errorFile = directory + "/stderr.txt",
                .variables = taskEnvironment(settings_, run, diskPath)};
    if (run.ensemble && settings_.isolate) {
      // The sandbox shows its neighbours' disks, which they may not have used yet.
      for (const scheduler::NodeAddress& node : run.ensemble->nodes) scratch_.disk(node.disk);
    }
    const RunSite site{settings_, run, diskPath};
    if (!site.runsEntryPoint()) plan.arguments = commandWords(run, plan.variables);
    wrapCommand(site, plan);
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
    supervisor_.emplace(scratch_.temporaryPath(),
                        [this](scheduler::ProcessEnded ended) { onExit(std::move(ended)); });
    if (!supervisor_->launch(plan)) throw LaunchError("The task supervisor died as it started.");
  }

  void report(scheduler::ProcessEnded ended) {
    if (awaited_.remove(ended.run) && settings_.onEnded) settings_.onEnded(std::move(ended));
  }

  void progress(const scheduler::ProcessProgress& made) const {
    if (settings_.onProgress) settings_.onProgress(made);
  }

  void warn(std::string text) const {
    if (settings_.onWarning) settings_.onWarning(std::move(text));
  }

  // Destroyed from the last up: the queued work is done, then processes end, then files go.
  ProcessHostSettings settings_;
  AwaitedRuns awaited_;
  bool warnedOfShim_ = false;
  RunTransfers transfers_{settings_.storage, settings_.accountName};
  Scratch scratch_{settings_.keptFolder};
  DiskFiles files_{scratch_};
  std::optional<SupervisorLink> supervisor_;
  WorkQueue worker_;
};

}  // namespace

std::unique_ptr<NodeHost> makeProcessHost(ProcessHostSettings settings) {
  return std::make_unique<ProcessHost>(std::move(settings));
}

}  // namespace batchite::emulator
