#include <algorithm>
#include <atomic>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <variant>
#include <vector>

#include <fmt/core.h>

#include "emulator/nodes/advice.hpp"
#include "emulator/nodes/awaited_runs.hpp"
#include "emulator/nodes/commands/command_line.hpp"
#include "emulator/nodes/commands/container.hpp"
#include "emulator/nodes/commands/environment.hpp"
#include "emulator/nodes/commands/name_guards.hpp"
#include "emulator/nodes/commands/remote_shell.hpp"
#include "emulator/nodes/commands/run_site.hpp"
#include "emulator/nodes/disks/disk_files.hpp"
#include "emulator/nodes/machines/machines.hpp"
#include "emulator/nodes/node_host.hpp"
#include "emulator/nodes/node_kind.hpp"
#include "emulator/nodes/run_notices.hpp"
#include "emulator/nodes/transfers/mounts.hpp"
#include "emulator/platform/launch.hpp"
#include "emulator/platform/supervisor_link.hpp"
#include "emulator/platform/work_queue.hpp"
#include "scheduler/notices.hpp"

namespace batchite::emulator {
namespace {

/// A supervisor, and the machines that end with it.
struct Supervision {
  Supervision(const std::string& scratchPath, SupervisorLink::OnEnded onEnded,
              const ProcessHostSettings& settings)
      : link(scratchPath, std::move(onEnded), settings.onProgress),
        machines(link, settings.activity) {}

  SupervisorLink link;
  Machines machines;
};

class ProcessHost final : public NodeHost {
 public:
  explicit ProcessHost(ProcessHostSettings settings) : settings_(std::move(settings)) {}
  ~ProcessHost() override {
    awaited_.clear();
    errands_.close();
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

  bool isStoring() override { return transfers_.blobMounts().isStoring(); }

 private:
  /// A run goes from here to `begin`, `prepare`, `start`, `launch`, `onExit` and `report`.
  void perform(scheduler::StartProcess& process) {
    const auto run = std::make_shared<const scheduler::StartProcess>(std::move(process));
    reportingFaults(*run, [&] {
      const std::string diskPath = run->onlySetsUpNode || run->keepsDirectory()
                                       ? scratch_.disk(run->directory.disk).path()
                                       : settledFiles().prepare(run->directory, run->os);
      if (const auto stop = awaited_.stopToken(run->run)) begin({run, diskPath, *stop});
    });
  }

  /// Finds what kind of node the run has, and that node's system.
  void begin(PlacedRun run) {
    const scheduler::StartProcess& process = *run.process;
    if (process.onlySetsUpNode) {
      // Setting up a node runs no command, so it needs no machine and cannot fail for lack of one.
      run.kind = usualKind(settings_.nodes);
      warnOfUnmappedMounts(process);
      return prepare(std::move(run));
    }
    run.kind = kindFor(process, settings_.nodes);
    for (Notice& found : noticesOfRun(process, run.kind, settings_)) notice(std::move(found));
    if (!settings_.nodes.systems.contains(process.nodeAgent)) return prepare(std::move(run));
    if (std::max(run.kind, usualKind(settings_.nodes)) != scheduler::NodeKind::machine) {
      throw LaunchError(
          fmt::format(
              "The option systems gives {} a system of its own, which takes a machine node. "
              "Drop it, or use `--nodes machine`; `batchite doctor` says what this machine "
              "allows.",
              process.nodeAgent),
          scheduler::LaunchFault::emulatorFailed);
    }
    const auto kept = std::make_shared<const PlacedRun>(std::move(run));
    images_.exportSystem(siteOf(*kept), resuming(kept), [this, kept] { prepare(*kept); });
  }

  /// Gets the node and the inputs ready.
  void prepare(PlacedRun run) {
    const scheduler::StartProcess& process = *run.process;
    if (auto failure = transfers_.attachMounts(run))
      return reportTransfer(process.run, std::move(*failure));

    const RunSite site = siteOf(run);
    if (run.kind != scheduler::NodeKind::machine || !process.mounts.empty() ||
        !settings_.nodes.writable.empty())
      runsWriteHost_ = true;
    run.rootPath = site.rootPath();
    run.files = site.onMachine() ? supervision().machines.filesFor(site)
                                 : std::make_shared<const FileView>();
    if (run.kind == scheduler::NodeKind::confined) run.writable = confinementOf(site);
    if (!process.hasInputs()) return start(run);
    transfers_.fetchInputs(run, [this, run](std::optional<scheduler::TransferFailure> failure) {
      if (failure) return reportTransfer(run.process->run, std::move(*failure));
      worker_.post([this, run] { reportingFaults(*run.process, [&] { start(run); }); });
    });
  }

  /// Gets the images, if it needs any, and launches the command, if it has one.
  void start(const PlacedRun& run) {
    if (run.stop.stop_requested()) return;
    if (!run.process->onlySetsUpNode && !siteOf(run).inContainer())
      return launch(run, planOnNode(run));
    const auto kept = std::make_shared<const PlacedRun>(run);
    if (run.process->onlySetsUpNode) {
      images_.prefetch(siteOf(*kept), resuming(kept),
                       [this, kept] { report({kept->process->run, 0}); });
    } else {
      images_.fetch(siteOf(*kept), resuming(kept), [this, kept](const ContainerImage& image) {
        launch(*kept, planInContainer(*kept, image));
      });
    }
  }

  void launch(const PlacedRun& run, const Launch& plan) {
    const scheduler::StartProcess& process = *run.process;
    awaited_.setCircumstances(process.run,
                              circumstancesOf(siteOf(run), supervision().machines.whyReadOnly()));
    if (process.hasOutputs()) {
      awaited_.setUpload(process.run, {run, taskEnvironment(siteOf(run), run.rootPath)});
    }
    if (process.hasInputs()) progress({process.run});
    supervise(plan);
  }

  void supervise(const Launch& plan) {
    if (supervision().link.launch(plan)) return;
    throw LaunchError("The task supervisor died as the task started.",
                      scheduler::LaunchFault::emulatorFailed);
  }

  void onExit(scheduler::ProcessEnded ended) {
    if (errands_.takeEnd(ended)) return;
    if (const auto found = awaited_.takeCircumstances(ended.run)) interpretEnd(*found, ended);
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

  Resume resuming(const std::shared_ptr<const PlacedRun>& run) {
    return [this, run](const std::function<void()>& step) {
      if (!run->stop.stop_requested()) reportingFaults(*run->process, step);
    };
  }

  void reportingFaults(const scheduler::StartProcess& process, const std::function<void()>& step) {
    try {
      step();
    } catch (const LaunchError& error) {
      report(failedLaunch(process, error.fault, error.what()));
    } catch (const std::system_error& error) {
      report(failedLaunch(process, setupFault(error.code().value()),
                          fmt::format("{}.", error.what())));
    }
  }

  void warnOfUnmappedMounts(const scheduler::StartProcess& run) const {
    for (const scheduler::Mount& mount : run.mounts) {
      if (settings_.storage.mounts.contains(mount.path) || showsBlobs(settings_.storage, mount))
        continue;
      notice({notices::emptyMount, "",
              fmt::format("The mount {} is a folder that starts empty.", mount.path)});
    }
  }

  void perform(const scheduler::KillProcess& kill) {
    if (supervision_) supervision_->link.kill(kill.run);
    if (!transfers_.blobMounts().isUsedBy(kill.run)) return;
    // Queued behind the other kills, so that one wait covers them all.
    if (killedInMounts_.empty()) worker_.post([this] { storeChangesOfKilled(); });
    killedInMounts_.push_back(kill.run);
  }

  void storeChangesOfKilled() {
    settledFiles();
    transfers_.blobMounts().leaveEnded(std::exchange(killedInMounts_, {}));
  }

  void perform(const scheduler::LeaveFiles& task) { settledFiles().leave(task); }

  void perform(const scheduler::LeaveLog& log) { files_.leave(log); }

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

  Surroundings surroundingsOf(const scheduler::StartProcess& node, const std::string& diskPath) {
    const RunSite site{settings_, node, diskPath, usualKind(settings_.nodes)};
    Surroundings around;
    for (const scheduler::Mount& mount : node.mounts)
      around.mountedFolders.push_back(mountedFolder(settings_.storage, mount, diskPath));
    // A machine with another system is not booted here: that needs a run's image and certificates.
    if (site.kind != scheduler::NodeKind::machine) return around;
    Machines& machines = supervision().machines;
    around.machine =
        site.system().empty() ? machines.filesFor(site) : machines.filesIfUp(node.directory.disk);
    return around;
  }

  [[nodiscard]] RunSite siteOf(const PlacedRun& run) const {
    return {settings_, *run.process, run.diskPath, run.kind};
  }

  Launch planOnNode(const PlacedRun& run) {
    const RunSite site = siteOf(run);
    if (run.kind == scheduler::NodeKind::machine) supervision().machines.refreshIfDue(site);
    Launch plan = planCommand(site, run.rootPath, run.rootPath,
                              site.run.container ? nullptr : run.files.get());
    plan.confinedTo = run.writable;
    const auto volumes = site.run.container ? runWithoutContainer(site, *run.files, plan)
                                            : std::vector<MountPlan::Shown>();
    guardNamesOnNode(site, plan);
    if (site.run.ensemble) addRemoteShell(site, plan);
    plan.program =
        findProgram(plan.arguments.front(), plan.variables, plan.workingDirectory, *run.files);
    if (run.kind == scheduler::NodeKind::confined) confine(site, plan);
    if (run.kind == scheduler::NodeKind::machine) supervision().machines.place(site, plan, volumes);
    return plan;
  }

  /// The engine is called from this machine.
  Launch planInContainer(const PlacedRun& run, const ContainerImage& image) {
    const RunSite site = siteOf(run);
    Launch plan = planCommand(site, run.diskPath, std::string(azureNodeRoot), nullptr);
    runInContainer(site, image, plan);
    return plan;
  }

  /// The node's root is at `keepersRoot` for the keeper, and at `ownRoot` for the command.
  static Launch planCommand(const RunSite& site, const std::string& keepersRoot,
                            const std::string& ownRoot, const FileView* files) {
    const std::string directory = keepersRoot + '/' + site.run.directory.path;
    Launch plan{.run = site.run.run,
                .keepLeftovers = keepsLeftovers(site.run.kind),
                .workingDirectory = directory + "/wd",
                .outputFile = directory + "/stdout.txt",
                .errorFile = directory + "/stderr.txt",
                .variables = taskEnvironment(site, ownRoot)};
    if (!site.runsEntryPoint()) plan.arguments = commandWords(site, ownRoot, plan.variables, files);
    return plan;
  }

  /// Starts a supervisor if there is none, or the last has been killed.
  Supervision& supervision() {
    if (!supervision_ || supervision_->link.isDead()) {
      supervision_.emplace(
          scratch_.temporaryPath(),
          [this](scheduler::ProcessEnded ended) { onExit(std::move(ended)); }, settings_);
    }
    return *supervision_;
  }

  void reportTransfer(scheduler::RunId run, scheduler::TransferFailure failure) {
    report({.run = run,
            .outcome = scheduler::LaunchFault::launchFailed,
            .transferFailure = std::move(failure)});
  }

  void report(scheduler::ProcessEnded ended) {
    if (!awaited_.remove(ended.run)) return;
    BlobMounts& mounts = transfers_.blobMounts();
    if (mounts.isUsedBy(ended.run)) mounts.leaveEnded({ended.run});
    // Like a client, it may have changed files that the next run on any machine must see.
    if (runsWriteHost_) settings_.activity.add();
    if (settings_.onEnded) settings_.onEnded(std::move(ended));
  }

  void progress(const scheduler::ProcessProgress& made) const {
    if (settings_.onProgress) settings_.onProgress(made);
  }

  void notice(Notice raised) const {
    if (settings_.onNotice) settings_.onNotice(std::move(raised));
  }

  void warn(std::string text) const {
    if (settings_.onWarning) settings_.onWarning(std::move(text));
  }

  void noteStored() const {
    if (settings_.onStored) settings_.onStored();
  }

  // Destroyed from the last up: the queued work is done, then processes end, then files go.
  ProcessHostSettings settings_;
  std::atomic<bool> runsWriteHost_ = false;  ///< Some run so far could change the host's files.
  AwaitedRuns awaited_;
  RunTransfers transfers_{settings_.storage,
                          settings_.accountName,
                          {.notice = std::bind_front(&ProcessHost::notice, this),
                           .warn = std::bind_front(&ProcessHost::warn, this),
                           .stored = std::bind_front(&ProcessHost::noteStored, this)}};
  std::vector<scheduler::RunId> killedInMounts_;
  Scratch scratch_{settings_.keptFolder, std::move(settings_.restoredFolder)};
  DiskFiles files_{scratch_, std::bind_front(&ProcessHost::surroundingsOf, this)};
  Errands errands_{[this](std::function<void()> work) { worker_.post(std::move(work)); },
                   [this](const Launch& plan) { supervise(plan); }};
  ContainerImages images_{errands_};
  std::optional<Supervision> supervision_;
  WorkQueue worker_;
};

}  // namespace

std::unique_ptr<NodeHost> makeProcessHost(ProcessHostSettings settings) {
  return std::make_unique<ProcessHost>(std::move(settings));
}

}  // namespace batchite::emulator
