#include "hpc/batch/steps.hpp"

#include <utility>

#include <fmt/format.h>

#include "api/http/message.hpp"
#include "base/printable.hpp"

namespace batchite::hpc {
namespace {

/// Saved steps are limited, because every list of jobs includes them and each element's end writes
/// them all again.
constexpr std::size_t mostSavedStepBytes = 65'536;
constexpr const char* overflowMark = "stepsOnNodes";

std::string stepsEntry(int index) {
  return fmt::format("steps{}", index);
}

StepRecord parseStep(std::string_view line) {
  const auto number = [&] { return parseNumber<int>(takePart(line, " ")); };
  StepRecord step;
  for (int* member :
       {&step.id, &step.process, &step.tasks, &step.start, &step.exitCode, &step.signal})
    *member = number().value_or(0);
  step.end = number();
  step.overlaps = number() == 1;
  for (std::string_view shares = takePart(line, " "); !shares.empty();) {
    const int node = parseCount(takePart(shares, ":")).value_or(0);
    step.cpus[node] = parseCount(takePart(shares, ",")).value_or(0);
  }
  step.name = line;
  return step;
}

}  // namespace

std::string formatStep(const StepRecord& step) {
  Words shares;
  for (const auto& [node, cpus] : step.cpus) shares.push_back(fmt::format("{}:{}", node, cpus));
  return fmt::format("{} {} {} {} {} {} {} {:d} {} {}\n", step.id, step.process, step.tasks,
                     step.start, step.exitCode, step.signal,
                     step.end ? std::to_string(*step.end) : "-", step.overlaps, joined(shares, ","),
                     printable(step.name));
}

std::vector<StepRecord> parseSteps(std::string_view lines) {
  std::map<int, StepRecord> latest;
  // A line without its end is still being written.
  while (lines.find('\n') != std::string_view::npos) {
    StepRecord step = parseStep(takePart(lines, "\n"));
    const int id = step.id;
    latest[id] = std::move(step);
  }
  std::vector<StepRecord> steps;
  steps.reserve(latest.size());
  for (auto& [id, step] : latest) steps.push_back(std::move(step));
  return steps;
}

std::optional<std::string> stepsOnNode(BatchClient& client, const Job& job,
                                       const Element& element) {
  BatchAnswer answer = client.send(
      {"GET", fmt::format("{}/files/wd/{}", taskPath(job.id, element.index), stepsFile)},
      {"FileNotFound", "TaskFilesUnavailable", "TaskFilesCleanedup", "NodeNotReady", "NodeNotFound",
       "OperationInvalidForCurrentState"});
  return answer.ok() ? std::optional(std::move(answer.body)) : std::nullopt;
}

std::vector<StepRecord> stepsOf(BatchClient& client, const Job& job, const Element& element) {
  const auto saved = api::findNoCase(job.steps, stepsEntry(element.index));
  if (saved) return parseSteps(*saved);
  const bool endedByItself =
      element.state == JobState::completed || element.state == JobState::failed;
  if (endedByItself && !api::findNoCase(job.steps, overflowMark)) return {};
  return parseSteps(stepsOnNode(client, job, element).value_or(""));
}

void saveSteps(BatchClient& client, int id, int index, const std::vector<StepRecord>& steps) {
  NameValue entry{stepsEntry(index), ""};
  for (const StepRecord& step : steps) entry.value += formatStep(step);
  const std::optional<Job> before = getJob(client, id);
  if (!before || api::findNoCase(before->steps, overflowMark)) return;
  amendJob(client, id, [&](Job& job) {
    std::erase_if(job.steps, [&](const NameValue& old) {
      return old.name == entry.name || old.name == overflowMark;
    });
    std::size_t bytes = entry.value.size();
    for (const NameValue& other : job.steps) bytes += other.name.size() + other.value.size();
    job.steps.push_back(bytes <= mostSavedStepBytes ? entry : NameValue{overflowMark, "1"});
  });
}

}  // namespace batchite::hpc
