#pragma once

#include <array>
#include <condition_variable>
#include <cstddef>
#include <filesystem>
#include <future>
#include <iterator>
#include <map>
#include <mutex>
#include <optional>
#include <sstream>
#include <thread>

#include "emulator/nodes/node_host.hpp"
#include "emulator/nodes/node_kind.hpp"
#include "fixtures/catch2.hpp"

namespace batchite::emulator {

using scheduler::LaunchFault;
using scheduler::NodeKind;
using scheduler::OperatingSystem;
using scheduler::ProcessEnded;
using scheduler::RunId;
using scheduler::RunKind;
using Names = std::vector<std::string>;

inline constexpr std::chrono::seconds hangGuard(60);
inline constexpr Time leftAt{std::chrono::seconds(1'600'000'000) + Duration(1'234'567)};

template <class Condition>
bool comesTrue(Condition condition) {
  const auto deadline = std::chrono::steady_clock::now() + hangGuard;
  while (!condition()) {
    if (std::chrono::steady_clock::now() > deadline) return false;
    std::this_thread::yield();
  }
  return true;
}

inline std::ptrdiff_t countEntries(const std::filesystem::path& folder) {
  return std::distance(std::filesystem::directory_iterator(folder), {});
}

inline std::string taskPath(RunId run) {
  return "workitems/j/job-1/t" + std::to_string(run);
}

struct TestOptions {
  bool real = true;
  bool cmdShim = true;
  std::optional<NodeKind> kind;
};

/// For tests that follow a task's paths or process ids, which on a machine are its own. Their
/// counterparts for the other kinds are in `tests/nodes`.
inline constexpr TestOptions onHost{.kind = NodeKind::host};

/// A host with one disk, and blocking ways to ask about it.
class TestNode {
 public:
  explicit TestNode(const TestOptions& options = {}) {
    if (!options.real) {
      host = makeMemoryHost();
      return;
    }
    const auto onEnded = [this](ProcessEnded ended) {
      const std::scoped_lock lock(mutex_);
      ended_.emplace(ended.run, std::move(ended));
      changed_.notify_all();
    };
    const auto onWarning = [this](std::string text) { warnings.push_back(std::move(text)); };
    host = makeProcessHost({.accountName = "acct",
                            .accountUrl = "http://acct",
                            .inheritedVariables = {{"PATH", "/usr/bin:/bin"}},
                            .cmdShim = options.cmdShim,
                            .onProgress = [](const auto&) {},
                            .onEnded = onEnded,
                            .onWarning = onWarning,
                            .nodes = {.kind = options.kind}});
  }
  ~TestNode() { host.reset(); }

  RunId start(scheduler::StartProcess run) {
    run.run = ++lastRun_;
    run.node.hostName = "node";
    run.user.name = "_azbatch";
    run.directory = {"disk", run.directory.path.empty() ? taskPath(run.run) : run.directory.path};
    host->apply(std::move(run));
    return lastRun_;
  }

  RunId startScript(const std::string& script, RunKind kind = RunKind::task) {
    return start({.kind = kind, .commandLine = "sh -c '" + script + "'"});
  }

  ProcessEnded await(RunId run) {
    std::unique_lock lock(mutex_);
    REQUIRE(changed_.wait_for(lock, hangGuard, [&] { return ended_.contains(run); }));
    return ended_.at(run);
  }

  bool hasEnded(RunId run) {
    const std::scoped_lock lock(mutex_);
    return ended_.contains(run);
  }

  /// The standard output of a run that must succeed.
  std::string output(RunId run) {
    const ProcessEnded ended = await(run);
    INFO(ended.reason << read(taskPath(run) + "/stderr.txt").value_or(""));
    REQUIRE(ended.outcome == decltype(ended.outcome)(0));
    return read(taskPath(run) + "/stdout.txt").value_or("no stdout.txt");
  }

  /// The process ids that a run prints, a line each, as soon as there are `count`.
  [[nodiscard]] std::vector<pid_t> printedIds(RunId run, std::size_t count) const {
    std::vector<pid_t> ids;
    REQUIRE(comesTrue([&] {
      std::istringstream lines(read(taskPath(run) + "/stdout.txt").value_or(""));
      ids.assign(std::istream_iterator<pid_t>(lines), {});
      return ids.size() == count;
    }));
    return ids;
  }

  void leave(const std::string& path, scheduler::SimulatedOutput output = {},
             OperatingSystem os = OperatingSystem::gnuLinux) const {
    host->apply(
        scheduler::LeaveFiles{{"disk", path},
                              os,
                              std::make_shared<scheduler::SimulatedOutput>(std::move(output)),
                              leftAt});
  }

  template <class Work>
  auto ask(Work work) const {
    using Task = std::packaged_task<std::invoke_result_t<Work, api::NodeFiles&>(api::NodeFiles&)>;
    const auto task = std::make_shared<Task>(work);
    auto answer = task->get_future();
    host->withFiles([task](api::NodeFiles& files) { (*task)(files); });
    return answer.get();
  }

  [[nodiscard]] std::optional<api::OpenFile> open(const std::string& path,
                                                  std::uint64_t offset = 0) const {
    return ask([&](api::NodeFiles& files) { return files.open({"disk", path}, offset); });
  }

  [[nodiscard]] std::optional<std::string> read(const std::string& path,
                                                std::uint64_t offset = 0) const {
    const auto file = open(path, offset);
    if (!file || !file->content) return std::nullopt;
    std::string text;
    std::array<char, 7> piece{};
    while (const std::size_t count = file->content->read(piece)) text.append(piece.data(), count);
    return text;
  }

  [[nodiscard]] Names list(const std::string& path, const api::FileListing& listing = {}) const {
    Names names;
    for (const api::FileInfo& file :
         ask([&](api::NodeFiles& files) { return files.list({"disk", path}, listing); })) {
      names.push_back(file.name);
    }
    return names;
  }

  [[nodiscard]] api::Removal remove(const std::string& path, bool recursive = false) const {
    return ask([&](api::NodeFiles& files) { return files.remove({"disk", path}, recursive); });
  }

  std::filesystem::path scratch() {
    return std::filesystem::path(output(startScript("printf %s $AZ_BATCH_NODE_ROOT_DIR")))
        .parent_path();
  }

  std::unique_ptr<NodeHost> host;
  Names warnings;

 private:
  std::mutex mutex_;
  std::condition_variable changed_;
  std::map<RunId, ProcessEnded> ended_;
  RunId lastRun_ = 0;
};

}  // namespace batchite::emulator
