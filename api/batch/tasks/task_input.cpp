#include "api/batch/tasks/task_input.hpp"

#include <algorithm>
#include <array>
#include <utility>
#include <vector>

#include "api/batch/tasks/task_spec.hpp"
#include "scheduler/errors.hpp"

namespace batchite::api::batch {
namespace {

using namespace scheduler;

constexpr std::size_t maxSpecialTaskCharacters = 32'768;
constexpr std::size_t maxDependencyCharacters = 64'000;

bool climbs(std::string path) {
  std::ranges::replace(path, '\\', '/');
  return ('/' + path + '/').find("/../") != std::string::npos;
}

/// Of all the texts in a list of objects.
std::size_t charactersIn(const Value& list) {
  std::size_t characters = 0;
  for (const Value& item : list.children()) {
    for (const Value& member : item.children()) characters += member.text().size();
  }
  return characters;
}

void checkResourceFile(const Value& file) {
  const int sources = static_cast<int>(std::ranges::count_if(
      std::array{"httpUrl", "storageContainerUrl", "autoStorageContainerName"},
      [&](const char* source) { return static_cast<bool>(file[source]); }));
  if (sources != 1) {
    throw invalidSetting("resourceFiles",
                         "Exactly one of httpUrl, storageContainerUrl and autoStorageContainerName "
                         "must be specified");
  }
  if (file["httpUrl"] && file["filePath"].text().empty()) throw missingProperty("filePath");
  if (file["httpUrl"] && !file["blobPrefix"].text().empty()) {
    throw invalidSetting("blobPrefix", "It can be used only with a container");
  }
  if (const std::string& path = file["filePath"].text(); climbs(path)) {
    throw invalidProperty(
        "filePath", path,
        "It must be absolute or stay within the task's working directory, with no ..");
  }
  const std::string& mode = file["fileMode"].text();
  if (mode.size() > 4 || mode.find_first_not_of("01234567") != std::string::npos) {
    throw invalidProperty("fileMode", mode, "It must be an octal number");
  }
}

void checkCommand(const Value& task) {
  std::ranges::for_each(task["resourceFiles"].children(), checkResourceFile);
  if (const Value& identity = task["userIdentity"]; identity["username"] && identity["autoUser"]) {
    throw invalidSetting("userIdentity", "Only one of username and autoUser can be specified");
  }
}

Range readRange(const Value& range, std::string_view owner) {
  const Range read{range["start"].integer(), range["end"].integer()};
  if (read.first > read.last) throw invalidSetting(owner, "A range cannot end before it starts");
  return read;
}

void checkExitConditions(const Value& given) {
  std::vector<Range> codes;
  for (const Value& entry : given["exitCodes"].children()) {
    codes.push_back({entry["code"].integer(), entry["code"].integer()});
  }
  for (const Value& entry : given["exitCodeRanges"].children()) {
    codes.push_back(readRange(entry, "exitCodeRanges"));
  }
  std::ranges::sort(codes, {}, &Range::first);
  const auto overlap = [](Range low, Range high) { return low.last >= high.first; };
  if (std::ranges::adjacent_find(codes, overlap) != codes.end()) {
    throw invalidSetting("exitConditions", "An exit code can be listed only once");
  }
}

void checkDependencies(const Value& given) {
  std::size_t characters = 0;
  for (const Value& id : given["taskIds"].children()) characters += id.text().size();
  if (characters > maxDependencyCharacters) throw BatchError(errors::taskDependencyListTooLong);

  // Azure publishes no limit on ranges, so their digits count against the same limit as ids.
  characters = 0;
  for (const Value& entry : given["taskIdRanges"].children()) {
    const Range range = readRange(entry, "taskIdRanges");
    characters += std::to_string(range.first).size() + std::to_string(range.last).size();
  }
  if (characters > maxDependencyCharacters) throw BatchError(errors::taskDependencyRangesTooLong);
}

}  // namespace

TaskSpec readTask(Value task, int jobRetries, const TaskSpec* neighbour) {
  checkCommand(task);
  const Value& multiInstance = task["multiInstanceSettings"];
  if (const int slots = task["requiredSlots"].integer(); multiInstance && slots != 1) {
    throw invalidProperty("requiredSlots", std::to_string(slots),
                          "It must be 1 for a multi-instance task");
  }
  checkExitConditions(task["exitConditions"]);
  checkDependencies(task["dependsOn"]);
  std::ranges::for_each(multiInstance["commonResourceFiles"].children(), checkResourceFile);
  return toTaskSpec(std::move(task), jobRetries, neighbour);
}

void checkSpecialTask(const Value& task) {
  // Ordinary tasks are stored apart and have had no such limit for years.
  if (charactersIn(task["resourceFiles"]) > maxSpecialTaskCharacters) {
    throw invalidSetting("resourceFiles",
                         "Total size of resourceFiles cannot be more than 32768 characters");
  }
  checkCommand(task);
}

void checkStartTask(const Value& task) {
  checkSpecialTask(task);
  if (task["commandLine"].text().size() + charactersIn(task["resourceFiles"]) +
          charactersIn(task["environmentSettings"]) >
      maxSpecialTaskCharacters) {
    throw invalidSetting("startTask",
                         "With its resource files and environment settings, it cannot be more "
                         "than 32768 characters");
  }
}

}  // namespace batchite::api::batch
