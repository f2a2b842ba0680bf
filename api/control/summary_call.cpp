#include <algorithm>
#include <cstddef>
#include <optional>
#include <string>
#include <string_view>
#include <system_error>
#include <utility>
#include <vector>

#include <fmt/format.h>

#include "api/control/call.hpp"
#include "api/control/file_text.hpp"
#include "base/text.hpp"
#include "scheduler/errors.hpp"
#include "scheduler/rest.hpp"
#include "scheduler/tasks/tasks.hpp"
#include "scheduler/why/explanations.hpp"

// What a fixture shows when a test fails. As a control call, it is out of request faults' reach.

namespace batchite::api::control {
namespace {

using scheduler::Task;
using scheduler::TaskState;

constexpr std::size_t maxSummarisedTasks = 20;
constexpr std::size_t maxSummarisedBytes = 2000;
constexpr std::size_t maxSummarisedLines = 10;

struct SummarisedTask {
  std::string heading;
  std::optional<scheduler::Location> directory;
};

/// Failed tasks come first. It returns one task more than is shown, to tell if there are others.
std::vector<const Task*> tasksToSummarise(const scheduler::Account& account) {
  std::vector<const Task*> found;
  const auto collect = [&](auto wanted) {
    for (const auto& [jobId, job] : account.jobs) {
      for (const auto& [taskId, task] : job.tasks) {
        if (found.size() > maxSummarisedTasks) return;
        if (wanted(task)) found.push_back(&task);
      }
    }
  };
  collect([](const Task& it) {
    return it.life.state == TaskState::completed && it.execution.failure != nullptr;
  });
  collect([](const Task& it) { return it.life.state != TaskState::completed; });
  return found;
}

std::string summaryHeading(const Task& task) {
  const scheduler::Execution& execution = task.execution;
  std::string text = fmt::format("task {}/{}: ", task.job->id, task.spec.id);
  text += task.life.state == TaskState::completed ? "failed" : std::string(nameOf(task.life.state));
  if (execution.exitCode) text += fmt::format(", exit code {}", *execution.exitCode);
  if (execution.retries > 0) text += fmt::format(", retries: {}", execution.retries);
  if (execution.failure && execution.failure->code != "FailureExitCode") {
    text += fmt::format(", {}: {}", execution.failure->code, execution.failure->message);
    for (const auto& [name, value] : execution.failure->details) {
      text += fmt::format("; {}: {}", name, value);
    }
  }
  return fmt::format("{}\n  $ {}\n", text, task.spec.commandLine.view());
}

std::optional<scheduler::Location> directoryIfReadable(const Task& task) {
  try {
    return scheduler::taskFiles(task);
  } catch (const BatchError&) {
    return std::nullopt;
  }
}

std::string quotedErrorOutput(NodeFiles& files, const scheduler::Location& directory) {
  std::string end;
  try {
    const scheduler::Location file{directory.disk, directory.path + "/stderr.txt"};
    end = readPart(files, file, std::nullopt, maxSummarisedBytes).bytes;
  } catch (const std::system_error& error) {
    return fmt::format("  stderr.txt is not readable: {}\n", error.code().message());
  }
  std::vector<std::string_view> lines;
  for (std::string_view rest = end; !rest.empty();) lines.push_back(takePart(rest, "\n"));
  std::string text;
  for (std::size_t at = lines.size() - std::min(lines.size(), maxSummarisedLines);
       at < lines.size(); ++at) {
    text += fmt::format("  | {}\n", lines[at]);
  }
  return text;
}

std::string summaryPreamble(const scheduler::Account& account) {
  std::string text;
  for (const auto& [id, fault] : account.faults) {
    text += fmt::format("fault {}: {}, strikes: {}\n", fault.spec.json, nameOf(fault.state),
                        fault.strikes);
  }
  if (const auto unrest = scheduler::unrest(account)) text += *unrest + '\n';
  for (const scheduler::Explanation& stuck : scheduler::explainStuck(account)) {
    // Failed tasks are described one by one below.
    if (stuck.code == scheduler::Cause::failed) continue;
    text += fmt::format("[{}] {} {}\n", nameOf(stuck.code), stuck.cause, stuck.cure);
  }
  return text;
}

}  // namespace

void readSummary(const Call& call) {
  const scheduler::Account& account = call.host.account();
  std::vector<SummarisedTask> tasks;
  for (const Task* task : tasksToSummarise(account)) {
    tasks.push_back({summaryHeading(*task), directoryIfReadable(*task)});
  }
  if (tasks.size() > maxSummarisedTasks) {
    tasks.back() = {fmt::format("Only the first {} failed or unfinished tasks are shown.\n",
                                maxSummarisedTasks)};
  }
  call.host.withFiles(
      [preamble = summaryPreamble(account), tasks = std::move(tasks)](NodeFiles& files) {
        std::string text = preamble;
        for (const auto& [heading, directory] : tasks) {
          text += heading + (directory ? quotedErrorOutput(files, *directory) : "");
        }
        return objectWith("text", text);
      },
      call.reply);
}

}  // namespace batchite::api::control
