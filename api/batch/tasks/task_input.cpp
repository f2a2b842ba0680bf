#include "api/batch/tasks/task_input.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include "scheduler/errors.hpp"

namespace batchite::api::batch {
namespace {

using namespace scheduler;

constexpr std::size_t maxResourceFileCharacters = 32'768;
constexpr std::size_t maxDependencyCharacters = 64'000;

bool leavesItsFolder(std::string path) {
  std::ranges::replace(path, '\\', '/');
  const bool absolute = path.size() > 1 && path.front() == '/';
  return absolute || ('/' + path + '/').find("/../") != std::string::npos;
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
  if (const std::string& path = file["filePath"].text(); leavesItsFolder(path)) {
    throw invalidProperty("filePath", path, "It must stay within the task's working directory");
  }
  const std::string& mode = file["fileMode"].text();
  if (mode.size() > 4 || mode.find_first_not_of("01234567") != std::string::npos) {
    throw invalidProperty("fileMode", mode, "It must be an octal number");
  }
}

ResourceFile readResourceFile(const Value& file, bool inTaskRoot) {
  checkResourceFile(file);
  ResourceFile read{.address = file["httpUrl"].text(),
                    .blobPrefix = file["blobPrefix"].text(),
                    .filePath = file["filePath"].text(),
                    .byIdentity = static_cast<bool>(file["identityReference"]),
                    .inTaskRoot = inTaskRoot};
  if (const Value& url = file["storageContainerUrl"]) {
    read.source = ResourceFile::Source::container;
    read.address = url.text();
  } else if (const Value& name = file["autoStorageContainerName"]) {
    read.source = ResourceFile::Source::autoStorage;
    read.address = name.text();
  }
  if (const std::string& mode = file["fileMode"].text(); !mode.empty()) {
    read.mode = static_cast<unsigned>(std::stoi(mode, nullptr, 8));
  }
  return read;
}

std::vector<OutputFile> readOutputFiles(const Value& files) {
  std::vector<OutputFile> read;
  for (const Value& file : files.children()) {
    const Value& container = file["destination"]["container"];
    const std::string& condition = file["uploadOptions"]["uploadCondition"].text();
    read.push_back({.pattern = file["filePattern"].text(),
                    .containerUrl = container["containerUrl"].text(),
                    .path = container["path"].text(),
                    .headers = readNameValues(container["uploadHeaders"]),
                    .byIdentity = static_cast<bool>(container["identityReference"]),
                    .onSuccess = condition != "TaskFailure",
                    .onFailure = condition != "TaskSuccess"});
  }
  return read;
}

/// Ordinary tasks are stored apart and have had no such limit for years.
void checkResourceFileSize(const Value& files) {
  std::size_t characters = 0;
  for (const Value& file : files.children()) {
    for (const Value& member : file.children()) characters += member.text().size();
  }
  if (characters > maxResourceFileCharacters) {
    throw invalidSetting("resourceFiles",
                         "Total size of resourceFiles cannot be more than 32768 characters");
  }
}

std::shared_ptr<const ContainerSettings> readContainer(const Value& given) {
  if (!given) return nullptr;
  ContainerSettings container{
      .image = given["imageName"].text(),
      .runOptions = given["containerRunOptions"].text(),
      .imageWorkingDirectory = given["workingDirectory"].text() == "containerImageDefault"};
  if (const Value& mounts = given["containerHostBatchBindMounts"]) {
    container.mounts.emplace();
    for (const Value& mount : mounts.children()) {
      container.mounts->push_back({mount["source"].text(), mount["isReadOnly"].flag()});
    }
  }
  return std::make_shared<const ContainerSettings>(std::move(container));
}

std::shared_ptr<const Coordination> readCoordination(const Value& multiInstance,
                                                     const CommandSettings& ofTask) {
  if (!multiInstance) return nullptr;
  CommandSettings settings = ofTask;
  settings.resourceFiles =
      readResourceFiles(multiInstance["commonResourceFiles"], /*inTaskRoot=*/true);
  settings.outputFiles.clear();
  return std::make_shared<const Coordination>(
      Coordination{multiInstance["coordinationCommandLine"].text(), std::move(settings)});
}

CommandSettings readCommandSettings(Value& task) {
  std::vector<ResourceFile> resourceFiles = readResourceFiles(task["resourceFiles"]);
  Value& identity = *task.find("userIdentity");
  if (identity["username"] && identity["autoUser"]) {
    throw invalidSetting("userIdentity", "Only one of username and autoUser can be specified");
  }
  if (!identity["username"]) {
    Value& user = identity.setDefault("autoUser", Value::Children());
    user.setDefault("scope", "pool");
    user.setDefault("elevationLevel", "nonadmin");
  }
  return {.environment = readNameValues(task["environmentSettings"]),
          .user = {.name = identity["username"].text(),
                   .admin = identity["autoUser"]["elevationLevel"].text() == "admin",
                   .taskScope = identity["autoUser"]["scope"].text() == "task"},
          .container = readContainer(task["containerSettings"]),
          .getsToken = !task["authenticationTokenSettings"]["access"].children().empty(),
          .resourceFiles = std::move(resourceFiles),
          .outputFiles = readOutputFiles(task["outputFiles"]),
          .packages = readPackageReferences(task["applicationPackageReferences"])};
}

Range readRange(const Value& range, std::string_view owner) {
  const Range read{range["start"].integer(), range["end"].integer()};
  if (read.first > read.last) throw invalidSetting(owner, "A range cannot end before it starts");
  return read;
}

ExitOptions readExitOptions(const Value& options) {
  return {options["jobAction"].as<JobAction>(), options["dependencyAction"].as<DependencyAction>()};
}

ExitConditions readExitConditions(const Value& given) {
  ExitConditions conditions{.otherwise = readExitOptions(given["default"])};
  for (const Value& entry : given["exitCodes"].children()) {
    const int code = entry["code"].integer();
    conditions.byCode.push_back({{code, code}, readExitOptions(entry["exitOptions"])});
  }
  for (const Value& entry : given["exitCodeRanges"].children()) {
    conditions.byCode.push_back(
        {readRange(entry, "exitCodeRanges"), readExitOptions(entry["exitOptions"])});
  }
  std::ranges::sort(conditions.byCode, {}, [](const auto& entry) { return entry.codes.first; });
  const auto overlap = [](const auto& low, const auto& high) {
    return low.codes.last >= high.codes.first;
  };
  if (std::ranges::adjacent_find(conditions.byCode, overlap) != conditions.byCode.end()) {
    throw invalidSetting("exitConditions", "An exit code can be listed only once");
  }
  if (const Value& options = given["preProcessingError"]) {
    conditions.preProcessingError = readExitOptions(options);
  }
  if (const Value& options = given["fileUploadError"]) {
    conditions.fileUploadError = readExitOptions(options);
  }
  return conditions;
}

Dependencies readDependencies(const Value& given) {
  Dependencies dependencies;
  std::size_t characters = 0;
  for (const Value& id : given["taskIds"].children()) {
    characters += dependencies.ids.emplace_back(id.text()).size();
  }
  if (characters > maxDependencyCharacters) throw BatchError(errors::taskDependencyListTooLong);

  // Azure does not publish the limit on ranges, so their ends are held to the one on ids.
  characters = 0;
  for (const Value& entry : given["taskIdRanges"].children()) {
    const Range& range = dependencies.ranges.emplace_back(readRange(entry, "taskIdRanges"));
    characters += std::to_string(range.first).size() + std::to_string(range.last).size();
  }
  if (characters > maxDependencyCharacters) throw BatchError(errors::taskDependencyRangesTooLong);
  return dependencies;
}

Constraints takeInConstraints(Value& task, int jobRetries) {
  Value& constraints = *task.find("constraints");
  constraints.setDefault("maxTaskRetryCount", jobRetries);
  return readConstraints(constraints, jobRetries);
}

}  // namespace

std::vector<ResourceFile> readResourceFiles(const Value& files, bool inTaskRoot) {
  std::vector<ResourceFile> read;
  for (const Value& file : files.children()) read.push_back(readResourceFile(file, inTaskRoot));
  return read;
}

std::vector<PackageReference> readPackageReferences(const Value& references) {
  std::vector<PackageReference> read;
  for (const Value& reference : references.children()) {
    read.push_back({reference["applicationId"].text(), reference["version"].text()});
  }
  return read;
}

NameValues readNameValues(const Value& list) {
  NameValues pairs;
  for (const Value& pair : list.children()) {
    pairs.push_back({pair["name"].text(), pair["value"].text()});
  }
  return pairs;
}

Constraints readConstraints(const Value& constraints, int jobRetries) {
  return {constraints["maxWallClockTime"].duration(), constraints["retentionTime"].duration(),
          constraints["maxTaskRetryCount"].get<int>().value_or(jobRetries)};
}

TaskSpec readTask(Value task, int jobRetries, const TaskSpec* neighbour) {
  CommandSettings settings = readCommandSettings(task);
  TaskSpec spec{.id = task.take("id").text(),
                .commandLine = task.take("commandLine").text(),
                .constraints = readConstraints(task.take("constraints"), jobRetries),
                .slots = task.take("requiredSlots").integer()};
  const Value& multiInstance = task["multiInstanceSettings"];
  if (multiInstance && spec.slots != 1) {
    throw invalidProperty("requiredSlots", std::to_string(spec.slots),
                          "It must be 1 for a multi-instance task");
  }
  if (neighbour != nullptr && fromDocument(neighbour->details->document) == task) {
    spec.details = neighbour->details;
    return spec;
  }

  TaskDetails details{.settings = std::move(settings),
                      .exitConditions = readExitConditions(task["exitConditions"]),
                      .dependencies = readDependencies(task["dependsOn"]),
                      .affinityId = task["affinityInfo"]["affinityId"].text(),
                      .instances = multiInstance["numberOfInstances"].get<int>().value_or(1)};
  details.coordination = readCoordination(multiInstance, details.settings);
  details.document = toDocument(std::move(task));
  spec.details = std::make_shared<const TaskDetails>(std::move(details));
  return spec;
}

JobManager readJobManager(Value& task, int jobRetries) {
  checkResourceFileSize(task["resourceFiles"]);
  readCommandSettings(task);
  takeInConstraints(task, jobRetries);
  // In the job's list of tasks it shows only what any task has.
  Value listed = task;
  JobManager manager{.killJobOnCompletion = listed.take("killJobOnCompletion").flag(),
                     .runExclusive = listed.take("runExclusive").flag(),
                     .allowLowPriorityNode = listed.take("allowLowPriorityNode").flag()};
  manager.task = readTask(std::move(listed), jobRetries);
  return manager;
}

SpecialTask readSpecialTask(Value& task, int jobRetries) {
  checkResourceFileSize(task["resourceFiles"]);
  SpecialTask special{.settings = readCommandSettings(task)};
  special.id = task["id"].text();
  special.commandLine = task["commandLine"].text();
  special.waitForSuccess = task["waitForSuccess"].flag();
  special.rerunAfterReboot = task["rerunOnNodeRebootAfterSuccess"].flag();
  // Start and release tasks have their few constraints at the top.
  special.constraints =
      task["constraints"]
          ? takeInConstraints(task, jobRetries)
          : Constraints{.maxWallClock = task["maxWallClockTime"].get<Duration>().value_or(forever),
                        .retention = task["retentionTime"].get<Duration>().value_or(forever),
                        .maxRetries = task["maxTaskRetryCount"].integer()};
  special.document = toDocument(task);
  return special;
}

}  // namespace batchite::api::batch
