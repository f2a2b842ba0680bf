#include "emulator/persistence/kept_host.hpp"

#include <cerrno>
#include <filesystem>
#include <functional>
#include <map>
#include <mutex>
#include <set>
#include <string>
#include <system_error>
#include <utility>
#include <variant>
#include <vector>

#include <fmt/format.h>

#include "emulator/nodes/machines/machine_folder.hpp"
#include "emulator/persistence/data_folder.hpp"
#include "emulator/platform/flush.hpp"
#include "emulator/platform/work_queue.hpp"

namespace batchite::emulator {
namespace {

class KeptHost final : public NodeHost {
 public:
  explicit KeptHost(ProcessHostSettings settings)
      : disks_(settings.keptFolder),
        onEnded_(std::exchange(settings.onEnded, std::bind_front(&KeptHost::takeEnd, this))),
        onWarning_(settings.onWarning),
        host_(makeProcessHost(std::move(settings))) {}

  void apply(scheduler::Effect effect) override {
    std::visit([this](const auto& step) { note(step); }, effect);
    host_->apply(std::move(effect));
  }

  void withFiles(std::function<void(api::NodeFiles&)> work) override {
    host_->withFiles(std::move(work));
  }

  bool isStoring() override { return host_->isStoring(); }

  void secure(const std::shared_ptr<void>& hold) override {
    if (!std::exchange(hasRemoved_, false) && unflushed_.empty()) return;
    host_->withFiles([this, hold, trees = std::exchange(unflushed_, {})](api::NodeFiles&) {
      try {
        flushTrees(DataFolder::holding(disks_), trees);
      } catch (const std::system_error& error) {
        onWarning_(fmt::format("A node's files may not outlast a power cut. {}.", error.what()));
      }
    });
  }

 private:
  using Trees = std::vector<std::filesystem::path>;

  /// Where a run leaves what must last.
  struct Written {
    Trees trees;
    std::string disk;
    std::vector<std::string> packages;  ///< Each is installed by the first run that needs it.
  };

  [[nodiscard]] std::filesystem::path pathOf(const scheduler::Location& location) const {
    return disks_ / location.disk / location.path;
  }

  void note(const scheduler::StartProcess& run) {
    const std::string& disk = run.directory.disk;
    // Set-up, start and preparation runs may write anywhere on the node, so its whole disk is
    // flushed.
    const bool preparesNode = run.onlySetsUpNode || run.kind == scheduler::RunKind::start ||
                              run.kind == scheduler::RunKind::preparation;
    Written written{.trees = {preparesNode ? disks_ / disk : pathOf(run.directory)}, .disk = disk};
    if (preparesNode) written.trees.push_back(disks_ / (disk + std::string(MachineFolder::suffix)));
    for (const scheduler::Package& package : run.packages) {
      written.packages.push_back(package.folder);
    }
    const std::scoped_lock lock(mutex_);
    runs_[run.run] = std::move(written);
  }

  /// A task that is terminated completes with what it has written so far.
  void note(const scheduler::KillProcess& kill) {
    const std::scoped_lock lock(mutex_);
    if (const auto run = runs_.extract(kill.run)) addTrees(run.mapped(), unflushed_);
  }

  void note(const scheduler::LeaveFiles& task) { unflushed_.push_back(pathOf(task.directory)); }
  void note(const scheduler::LeaveLog& log) { unflushed_.push_back(pathOf(log.file)); }
  void note(const scheduler::HaltNode& /*halt*/) {}

  void note(const scheduler::RemoveFiles& removal) {
    hasRemoved_ = true;
    const std::scoped_lock lock(mutex_);
    if (removal.directory.path.empty()) flushedPackages_.erase(removal.directory.disk);
  }

  void takeEnd(scheduler::ProcessEnded ended) {
    const std::scoped_lock lock(mutex_);
    ends_.push_back(std::move(ended));
    if (ends_.size() == 1) flusher_.post([this] { reportEnds(); });
  }

  /// Runs that end during one flush share the next flush.
  void reportEnds() {
    std::vector<scheduler::ProcessEnded> ends;
    Trees trees;
    {
      const std::scoped_lock lock(mutex_);
      ends.swap(ends_);
      for (const scheduler::ProcessEnded& ended : ends) {
        if (const auto run = runs_.find(ended.run); run != runs_.end()) {
          addTrees(run->second, trees);
        }
      }
    }
    try {
      flushTrees(DataFolder::holding(disks_), trees);
    } catch (const std::system_error& error) {
      for (scheduler::ProcessEnded& ended : ends) denySuccess(ended, error);
    }
    for (scheduler::ProcessEnded& ended : ends) {
      forget(ended);
      onEnded_(std::move(ended));
    }
  }

  static void denySuccess(scheduler::ProcessEnded& ended, const std::system_error& error) {
    if (!succeeded(ended)) return;
    ended.outcome = error.code().value() == ENOSPC ? scheduler::LaunchFault::diskFull
                                                   : scheduler::LaunchFault::emulatorFailed;
    ended.reason = fmt::format("Its output could not be kept. {}.", error.what());
  }

  static bool succeeded(const scheduler::ProcessEnded& ended) {
    const int* exitCode = std::get_if<int>(&ended.outcome);
    return exitCode != nullptr && *exitCode == 0;
  }

  void forget(const scheduler::ProcessEnded& ended) {
    const std::scoped_lock lock(mutex_);
    const auto run = runs_.extract(ended.run);
    if (!run || !succeeded(ended)) return;
    for (const std::string& package : run.mapped().packages) {
      flushedPackages_[run.mapped().disk].insert(package);
    }
  }

  void addTrees(const Written& written, Trees& trees) const {
    trees.insert(trees.end(), written.trees.begin(), written.trees.end());
    const auto flushed = flushedPackages_.find(written.disk);
    for (const std::string& package : written.packages) {
      if (flushed == flushedPackages_.end() || !flushed->second.contains(package)) {
        trees.push_back(pathOf({written.disk, package}));
      }
    }
  }

  const std::filesystem::path disks_;
  const std::function<void(scheduler::ProcessEnded)> onEnded_;
  const std::function<void(std::string)> onWarning_;
  // Since the last `secure`:
  Trees unflushed_;
  bool hasRemoved_ = false;

  std::mutex mutex_;  ///< For these three.
  std::map<scheduler::RunId, Written> runs_;
  std::map<std::string, std::set<std::string>> flushedPackages_;  ///< By disk.
  std::vector<scheduler::ProcessEnded> ends_;

  WorkQueue flusher_;               ///< Not the file worker, which one large output would hold up.
  std::unique_ptr<NodeHost> host_;  ///< Last, since it reports until it has gone.
};

}  // namespace

std::unique_ptr<NodeHost> makeKeptHost(ProcessHostSettings settings) {
  return std::make_unique<KeptHost>(std::move(settings));
}

}  // namespace batchite::emulator
