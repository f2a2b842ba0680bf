#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <variant>

#include <fmt/core.h>

#include "emulator/nodes/awaited_runs.hpp"
#include "emulator/nodes/commands/cmd_shim.hpp"
#include "emulator/nodes/commands/command_line.hpp"
#include "emulator/nodes/commands/container.hpp"
#include "emulator/nodes/commands/environment.hpp"
#include "emulator/nodes/commands/remote_shell.hpp"
#include "emulator/nodes/commands/run_site.hpp"
#include "emulator/nodes/disks/disk_files.hpp"
#include "emulator/nodes/machines/machines.hpp"
#include "emulator/nodes/node_host.hpp"
#include "emulator/nodes/node_kind.hpp"
#include "emulator/platform/launch.hpp"
#include "emulator/platform/supervisor_link.hpp"
#include "emulator/platform/work_queue.hpp"

namespace batchite::emulator {
namespace {

/// A supervisor, and the machines that end with it.
struct Supervision {
  Supervision(const std::string& scratchPath, SupervisorLink::OnEnded onEnded)
      : link(scratchPath, std::move(onEnded)) {}

  SupervisorLink link;
  Machines machines{link};
};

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
  /// A run goes from here to `begin`, `start`, `onExit` and `report`.
  void perform(scheduler::StartProcess& process) {
    const auto run = std::make_shared<const scheduler::StartProcess>(std::move(process));
    reportingFaults(run->run, [&] {
      const std::string diskPath = run->onlySetsUpNode || run->keepsDirectory()
                                       ? scratch_.disk(run->directory.disk).path()
                                       : settledFiles().prepare(run->directory, run->os);
      if (const auto stop = awaited_.stopToken(run->run)) begin({run, diskPath, *stop});
    });
  }

  /// Gets the node ready for the run.
  void begin(PlacedRun run) {
    const scheduler::StartProcess& process = *run.process;
    // Setting a node up runs no command, so it needs no machine and cannot be refused one.
    run.kind =
        process.onlySetsUpNode ? usualKind(settings_.nodes) : kindFor(process, settings_.nodes);
    if (process.onlySetsUpNode) warnOfUnmappedMounts(process);
    if (auto failure = transfers_.attachMounts(run))
      return reportTransfer(process.run, std::move(*failure));

    const bool onMachine = run.kind == scheduler::NodeKind::machine && !process.onlySetsUpNode;
    run.rootPath = onMachine ? azureNodeRoot : run.diskPath;
    run.files = onMachine ? supervision().machines.filesFor(siteOf(run))
                          : std::make_shared<const FileView>();
    if (!process.hasInputs() && !process.onlySetsUpNode) return start(run);
    transfers_.fetchInputs(run, [this, run](std::optional<scheduler::TransferFailure> failure) {
      const scheduler::RunId id = run.process->run;
      if (failure) {
        reportTransfer(id, std::move(*failure));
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
    const Launch plan = planLaunch(run);
    if (!process.outputFiles.empty()) {
      awaited_.setUpload(process.run, {run, taskEnvironment(siteOf(run), run.rootPath)});
    }
    if (process.hasInputs()) progress({process.run});
    if (!supervision().link.launch(plan)) {
      throw LaunchError("The task supervisor died as the task started.",
                        scheduler::LaunchFault::emulatorFailed);
    }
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
    if (supervision_) supervision_->link.kill(kill.run);
  }

  void perform(const scheduler::LeaveFiles& task) { settledFiles().leave(task); }

  void perform(const scheduler::RemoveFiles& removal) {
    if (removal.directory.path.empty()) perform(scheduler::HaltNode{removal.directory.disk});
    settledFiles().discard(removal.directory);
  }

  void perform(const scheduler::HaltNode& halt) {
    if (supervision_) supervision_->machines.halt(halt.disk);
  }

  /// The files, once no killed process can write to them or hold a port that its successor needs.
  DiskFiles& settledFiles() {
    if (supervision_) supervision_->link.awaitKills();
    return files_;
  }

  [[nodiscard]] RunSite siteOf(const PlacedRun& run) const {
    return {settings_, *run.process, run.diskPath, run.kind};
  }

  Launch planLaunch(const PlacedRun& run) {
    const RunSite site = siteOf(run);
    const scheduler::StartProcess& process = site.run;
    // A container's engine is called from this machine.
    const std::string root = site.inContainer() ? run.diskPath : run.rootPath;
    const std::string directory = root + '/' + process.directory.path;
    Launch plan{.run = process.run,
                .keepLeftovers = keepsLeftovers(process.kind),
                .workingDirectory = directory + "/wd",
                .outputFile = directory + "/stdout.txt",
                .errorFile = directory + "/stderr.txt",
                .variables = taskEnvironment(site, root)};
    if (!site.runsEntryPoint()) plan.arguments = commandWords(process, plan.variables);
    if (site.inContainer()) {
      runInContainer(site, plan);
      return plan;
    }
    if (process.ensemble) addRemoteShell(site, plan);
    plan.program =
        findProgram(plan.arguments.front(), plan.variables, plan.workingDirectory, *run.files);
    if (run.kind == scheduler::NodeKind::confined) plan.confinedTo = confinementOf(site);
    if (run.kind == scheduler::NodeKind::machine) supervision().machines.place(site, plan);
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

  /// Starts a supervisor if there is none, or the last has been killed.
  Supervision& supervision() {
    if (!supervision_ || supervision_->link.isDead()) {
      supervision_.emplace(scratch_.temporaryPath(),
                           [this](scheduler::ProcessEnded ended) { onExit(std::move(ended)); });
    }
    return *supervision_;
  }

  void reportTransfer(scheduler::RunId run, scheduler::TransferFailure failure) {
    report({.run = run,
            .outcome = scheduler::LaunchFault::launchFailed,
            .transferFailure = std::move(failure)});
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
  std::optional<Supervision> supervision_;
  WorkQueue worker_;
};

}  // namespace

std::unique_ptr<NodeHost> makeProcessHost(ProcessHostSettings settings) {
  return std::make_unique<ProcessHost>(std::move(settings));
}

}  // namespace batchite::emulator
