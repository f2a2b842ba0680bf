#include "api/batch/tasks/task_spec.hpp"

#include <algorithm>
#include <charconv>
#include <string_view>
#include <utility>

#include "api/batch/identity_spec.hpp"
#include "api/batch/model/differences.hpp"
#include "api/batch/resource_ids.hpp"

namespace batchite::api::batch {
namespace {

using namespace scheduler;

ResourceFile toResourceFile(const Value& file, bool inTaskRoot) {
  ResourceFile read{.address = file["httpUrl"].text(),
                    .blobPrefix = file["blobPrefix"].text(),
                    .filePath = file["filePath"].text(),
                    .identity = identityReferredToBy(file),
                    .inTaskRoot = inTaskRoot};
  if (const Value& url = file["storageContainerUrl"]) {
    read.source = ResourceFile::Source::container;
    read.address = url.text();
  } else if (const Value& name = file["autoStorageContainerName"]) {
    read.source = ResourceFile::Source::autoStorage;
    read.address = name.text();
  }
  const std::string& mode = file["fileMode"].text();
  std::from_chars(mode.data(), mode.data() + mode.size(), read.mode, 8);
  return read;
}

std::vector<ResourceFile> toResourceFiles(const Value& files, bool inTaskRoot = false) {
  std::vector<ResourceFile> read;
  for (const Value& file : files.children()) read.push_back(toResourceFile(file, inTaskRoot));
  return read;
}

std::vector<OutputFile> toOutputFiles(const Value& files) {
  std::vector<OutputFile> read;
  for (const Value& file : files.children()) {
    const Value& container = file["destination"]["container"];
    const std::string& condition = file["uploadOptions"]["uploadCondition"].text();
    read.push_back({.pattern = file["filePattern"].text(),
                    .containerUrl = container["containerUrl"].text(),
                    .path = container["path"].text(),
                    .headers = toNameValues(container["uploadHeaders"]),
                    .identity = identityReferredToBy(container),
                    .onSuccess = condition != "TaskFailure",
                    .onFailure = condition != "TaskSuccess"});
  }
  return read;
}

std::shared_ptr<const ContainerSettings> toContainer(const Value& given) {
  if (!given) return nullptr;
  ContainerSettings container{
      .image = given["imageName"].text(),
      .runOptions = given["containerRunOptions"].text(),
      .imageWorkingDirectory = given["workingDirectory"].text() == "containerImageDefault"};
  if (given["registry"]) container.registryIdentity = identityReferredToBy(given["registry"]);
  if (const Value& mounts = given["containerHostBatchBindMounts"]) {
    container.mounts.emplace();
    for (const Value& mount : mounts.children()) {
      container.mounts->push_back({mount["source"].text(), mount["isReadOnly"].flag()});
    }
  }
  return std::make_shared<const ContainerSettings>(std::move(container));
}

std::shared_ptr<const Coordination> toCoordination(const Value& multiInstance,
                                                   const CommandSettings& ofTask) {
  if (!multiInstance) return nullptr;
  CommandSettings settings = ofTask;
  settings.resourceFiles =
      toResourceFiles(multiInstance["commonResourceFiles"], /*inTaskRoot=*/true);
  settings.outputFiles.clear();
  return std::make_shared<const Coordination>(
      Coordination{multiInstance["coordinationCommandLine"].text(), std::move(settings)});
}

void completeIdentity(Value& task) {
  Value& identity = task.setDefault("userIdentity", Value::Children());
  if (identity["username"]) return;
  Value& user = identity.setDefault("autoUser", Value::Children());
  user.setDefault("scope", "pool");
  user.setDefault("elevationLevel", "nonadmin");
}

CommandSettings toCommandSettings(const Value& task) {
  const Value& identity = task["userIdentity"];
  return {.environment = toNameValues(task["environmentSettings"]),
          .user = {.name = identity["username"].text(),
                   .admin = identity["autoUser"]["elevationLevel"].text() == "admin",
                   .taskScope = identity["autoUser"]["scope"].text() == "task"},
          .container = toContainer(task["containerSettings"]),
          .getsToken = !task["authenticationTokenSettings"]["access"].children().empty(),
          .resourceFiles = toResourceFiles(task["resourceFiles"]),
          .outputFiles = toOutputFiles(task["outputFiles"]),
          .packages = toPackageReferences(task["applicationPackageReferences"])};
}

Range toRange(const Value& range) {
  return {range["start"].integer(), range["end"].integer()};
}

ExitOptions toExitOptions(const Value& options) {
  return {options["jobAction"].as<JobAction>(), options["dependencyAction"].as<DependencyAction>()};
}

ExitConditions toExitConditions(const Value& given) {
  ExitConditions conditions{.otherwise = toExitOptions(given["default"])};
  for (const Value& entry : given["exitCodes"].children()) {
    const int code = entry["code"].integer();
    conditions.byCode.push_back({{code, code}, toExitOptions(entry["exitOptions"])});
  }
  for (const Value& entry : given["exitCodeRanges"].children()) {
    conditions.byCode.push_back({toRange(entry), toExitOptions(entry["exitOptions"])});
  }
  std::ranges::sort(conditions.byCode, {}, [](const auto& entry) { return entry.codes.first; });
  if (const Value& options = given["preProcessingError"]) {
    conditions.preProcessingError = toExitOptions(options);
  }
  if (const Value& options = given["fileUploadError"]) {
    conditions.fileUploadError = toExitOptions(options);
  }
  return conditions;
}

Dependencies toDependencies(const Value& given) {
  Dependencies dependencies;
  for (const Value& id : given["taskIds"].children()) dependencies.ids.push_back(id.text());
  for (const Value& range : given["taskIdRanges"].children()) {
    dependencies.ranges.push_back(toRange(range));
  }
  return dependencies;
}

/// The details that the scheduler needs before a task starts.
TaskDetails toSchedulingDetails(const Value& task) {
  return {
      .exitConditions = toExitConditions(task["exitConditions"]),
      .dependencies = toDependencies(task["dependsOn"]),
      .affinityId = task["affinityInfo"]["affinityId"].text(),
      .instances = task["multiInstanceSettings"]["numberOfInstances"].get<int>().value_or(1),
      .unpackSettings = [](const TaskSpec& spec) { return toCommandSettings(*documentOf(spec)); }};
}

bool areScheduledAlike(const TaskDetails& left, const TaskDetails& right) {
  return left.exitConditions == right.exitConditions && left.dependencies == right.dependencies &&
         left.affinityId == right.affinityId && left.instances == right.instances &&
         left.coordination == right.coordination;
}

std::shared_ptr<const TaskDetails> toOriginalDetails(Value task) {
  TaskDetails details = toSchedulingDetails(task);
  details.settings = toCommandSettings(task);
  details.coordination = toCoordination(task["multiInstanceSettings"], details.settings);
  details.document = toDocument(std::move(task));
  return std::make_shared<const TaskDetails>(std::move(details));
}

const std::shared_ptr<const TaskDetails>& originalOf(const TaskSpec& spec) {
  return spec.details->original ? spec.details->original : spec.details;
}

/// Whether `task` is much more like its neighbour than like their original, and so would be a
/// better original for the tasks to come.
bool beginsNewSeries(const Value& task, std::string_view differences, const TaskSpec& neighbour) {
  constexpr std::size_t fewBytes = 128;
  if (neighbour.differences->empty()) return false;
  return differences == neighbour.differences->view() ||
         (differences.size() > fewBytes &&
          packDifferences(task, *documentOf(neighbour)).size() < differences.size() / 2);
}

/// Makes `spec` share its neighbour's original document, and store only how `task` differs from it.
/// Returns false if the task should get a document of its own instead.
bool shareDetails(TaskSpec& spec, const Value& task, const TaskSpec& neighbour) {
  const std::shared_ptr<const TaskDetails>& original = originalOf(neighbour);
  const Value& shared = fromDocument(original->document);
  // A job manager has another model.
  if (shared.field() != task.field()) return false;
  if (shared == task) {
    spec.details = original;
    return true;
  }
  // A multi-instance task's coordination command needs settings of its own.
  if (task["multiInstanceSettings"]) return false;
  const std::string differences = packDifferences(task, shared);
  if (beginsNewSeries(task, differences, neighbour)) return false;

  spec.differences.edit() = differences;
  TaskDetails own = toSchedulingDetails(task);
  if (areScheduledAlike(own, *neighbour.details)) {
    spec.details = neighbour.details;
  } else {
    own.original = original;
    spec.details = std::make_shared<const TaskDetails>(std::move(own));
  }
  return true;
}

/// Fills in the defaults of a task that is echoed as part of its job or pool.
void completeSpecialTask(Value& task, int jobRetries) {
  completeIdentity(task);
  if (Value* limits = task.find("constraints")) limits->setDefault("maxTaskRetryCount", jobRetries);
}

/// An application may be given by its name, or by its id on the management plane.
std::string applicationNamedBy(const std::string& id) {
  return isResourceId(id, "Microsoft.Batch/batchAccounts/?*/applications/?*")
             ? id.substr(id.rfind('/') + 1)
             : id;
}

}  // namespace

std::vector<PackageReference> toPackageReferences(const Value& references) {
  std::vector<PackageReference> read;
  for (const Value& reference : references.children()) {
    read.push_back(
        {applicationNamedBy(reference["applicationId"].text()), reference["version"].text()});
  }
  return read;
}

NameValues toNameValues(const Value& list) {
  NameValues pairs;
  for (const Value& pair : list.children()) {
    pairs.push_back({pair["name"].text(), pair["value"].text()});
  }
  return pairs;
}

Constraints toConstraints(const Value& constraints, int jobRetries) {
  return {constraints["maxWallClockTime"].get<Duration>().value_or(forever),
          constraints["retentionTime"].get<Duration>().value_or(forever),
          constraints["maxTaskRetryCount"].get<int>().value_or(jobRetries)};
}

TaskSpec toTaskSpec(Value task, int jobRetries, const TaskSpec* neighbour) {
  completeIdentity(task);
  TaskSpec spec{.id = task.take("id").text(),
                .commandLine = task.take("commandLine").text(),
                .constraints = toConstraints(task.take("constraints"), jobRetries),
                .slots = task.take("requiredSlots").integer()};
  if (neighbour == nullptr || !shareDetails(spec, task, *neighbour)) {
    spec.details = toOriginalDetails(std::move(task));
  }
  return spec;
}

void prepareToRepeat(TaskSpec& spec) {
  if (spec.differences->empty()) return;
  spec.details = toOriginalDetails(*documentOf(spec));
  spec.differences = {};
}

std::shared_ptr<const Value> documentOf(const TaskSpec& spec) {
  auto shared = std::static_pointer_cast<const Value>(originalOf(spec)->document);
  if (spec.differences->empty()) return shared;
  return std::make_shared<const Value>(unpackDifferences(*spec.differences, *shared));
}

JobManager toJobManager(Value& task, int jobRetries) {
  completeSpecialTask(task, jobRetries);
  // The job's list of tasks shows a job manager without the members that only managers have.
  Value listed = task;
  JobManager manager{.killJobOnCompletion = listed.take("killJobOnCompletion").flag(),
                     .runExclusive = listed.take("runExclusive").flag(),
                     .allowLowPriorityNode = listed.take("allowLowPriorityNode").flag()};
  manager.task = toTaskSpec(std::move(listed), jobRetries);
  return manager;
}

std::shared_ptr<const SpecialTask> toSpecialTask(Value* given, int jobRetries) {
  if (given == nullptr) return nullptr;
  Value& task = *given;
  completeSpecialTask(task, jobRetries);
  SpecialTask special{.settings = toCommandSettings(task)};
  special.id = task["id"].text();
  special.commandLine = task["commandLine"].text();
  special.waitForSuccess = task["waitForSuccess"].flag();
  special.rerunAfterReboot = task["rerunOnNodeRebootAfterSuccess"].flag();
  // Start and release tasks have their few constraints at the top.
  special.constraints = toConstraints(task["constraints"] ? task["constraints"] : task, 0);
  special.document = toDocument(task);
  return std::make_shared<const SpecialTask>(std::move(special));
}

}  // namespace batchite::api::batch
