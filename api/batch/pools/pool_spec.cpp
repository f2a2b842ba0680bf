#include "api/batch/pools/pool_spec.hpp"

#include <algorithm>
#include <memory>
#include <string>
#include <utility>
#include <vector>

#include "api/batch/identity_spec.hpp"
#include "api/batch/pools/boot_failure.hpp"
#include "api/batch/pools/images.hpp"
#include "api/batch/tasks/task_spec.hpp"
#include "base/url.hpp"

namespace batchite::api::batch {
namespace {

using namespace scheduler;

void completeMachine(Value& machine) {
  Value* image = machine.find("imageReference");
  if (image != nullptr && !isCustomImage(*image)) image->setDefault("version", "latest");
  for (Value& disk : machine.itemsOf("dataDisks")) {
    // The type moved into `managedDisk`, and each api-version looks in its own place.
    const std::string type = disk["managedDisk"]["storageAccountType"].get<std::string>().value_or(
        disk["storageAccountType"].get<std::string>().value_or("standard_lrs"));
    disk.set("storageAccountType", type);
    disk.setDefault("managedDisk", Value::Children()).set("storageAccountType", type);
  }
}

std::vector<User> toUsers(Value& pool, const PoolConfiguration& configuration) {
  std::vector<User> users;
  for (Value& account : pool.itemsOf("userAccounts")) {
    if (configuration.os == OperatingSystem::windows) {
      account.setDefault("windowsUserConfiguration", Value::Children())
          .setDefault("loginMode", configuration.cloudService ? "interactive" : "batch");
    }
    users.push_back(
        {.name = account["name"].text(), .admin = account["elevationLevel"].text() == "admin"});
  }
  return users;
}

/// As for `mount`, the last of `ro` and `rw` wins. blobfuse2 has a flag of its own.
bool mountsReadOnly(std::string_view options) {
  bool readOnly = false;
  while (!options.empty()) {
    std::string_view option = takePart(options, " \t,\"'");
    if (option.starts_with("-o")) option.remove_prefix(2);
    if (option == "ro" || option == "--read-only" || option == "--read-only=true") readOnly = true;
    if (option == "rw") readOnly = false;
  }
  return readOnly;
}

bool onlyReads(std::string_view sas) {
  if (sas.starts_with('?')) sas.remove_prefix(1);
  return std::ranges::any_of(parseQuery(sas).value_or(NameValues()), [](const NameValue& part) {
    return part.name == "sp" && part.value.find_first_of("wcd") == std::string::npos;
  });
}

std::vector<Mount> toMounts(const Value& given) {
  std::vector<Mount> mounts;
  for (const Value& entry : given.children()) {
    if (entry.children().empty()) continue;
    const Value& mount = entry.children().front();
    std::string source = mount["source"].text() + mount["azureFileUrl"].text();
    if (source.empty()) source = mount["accountName"].text() + '/' + mount["containerName"].text();
    mounts.push_back(
        {mount["relativeMountPath"].text(), std::move(source),
         mountsReadOnly(mount["mountOptions"].text() + ' ' + mount["blobfuseOptions"].text())});
    if (!mount["containerName"]) continue;
    mounts.back().blobs = std::make_shared<BlobSource>(BlobSource{
        mount["accountName"].text(), mount["containerName"].text(), mount["accountKey"].text(),
        mount["sasKey"].text(), mount["blobfuseOptions"].text()});
    if (onlyReads(mount["sasKey"].text())) mounts.back().readOnly = true;
  }
  return mounts;
}

}  // namespace

bool runsWindows(const Value& pool) {
  return pool["cloudServiceConfiguration"] ||
         isWindowsAgent(pool["virtualMachineConfiguration"]["nodeAgentSKUId"].text());
}

bool isCustomImage(const Value& reference) {
  return reference["virtualMachineImageId"] || reference["sharedGalleryImageId"] ||
         reference["communityGalleryImageId"];
}

PoolConfiguration toPoolConfiguration(Value& pool, VmSize size) {
  pool.set("vmSize", lower(pool["vmSize"].text()));
  if (Value* machine = pool.find("virtualMachineConfiguration")) completeMachine(*machine);
  PoolConfiguration configuration{
      .size = std::move(size),
      .os = runsWindows(pool) ? OperatingSystem::windows : OperatingSystem::gnuLinux,
      .nodeAgent = pool["virtualMachineConfiguration"]["nodeAgentSKUId"].text(),
      .cloudService = static_cast<bool>(pool["cloudServiceConfiguration"]),
      .containers =
          static_cast<bool>(pool["virtualMachineConfiguration"]["containerConfiguration"]),
      .interNodeCommunication = pool["enableInterNodeCommunication"].flag(),
      .slotsPerNode = pool["taskSlotsPerNode"].integer(),
      .pack = pool["taskSchedulingPolicy"]["nodeFillType"].text() == "Pack",
      .oldestJobFirst =
          equalNoCase(pool["taskSchedulingPolicy"]["jobDefaultOrder"].text(), "creationtime"),
      .startTask = toSpecialTask(pool.find("startTask"), 0),
      .packages = toPackageReferences(pool["applicationPackageReferences"]),
      .mounts = toMounts(pool["mountConfiguration"]),
      .identities = toPoolIdentities(pool)};
  const Value& containers = pool["virtualMachineConfiguration"]["containerConfiguration"];
  for (const Value& image : containers["containerImageNames"].children())
    configuration.containerImages.push_back(image.text());
  configuration.bootFailure =
      bootFailureOf(pool["virtualMachineConfiguration"], configuration.size);
  configuration.users = toUsers(pool, configuration);
  for (Value& reference : pool.itemsOf("certificateReferences")) {
    configuration.certificates.push_back(lower(reference["thumbprint"].text()));
    reference.set("thumbprint", configuration.certificates.back());
  }

  // The scheduler changes these members, so answers take them from its record and not from the
  // request.
  Value echoed = pool;
  for (const char* member :
       {"id", "targetDedicatedNodes", "targetLowPriorityNodes", "resizeTimeout", "enableAutoScale",
        "autoScaleFormula", "autoScaleEvaluationInterval"}) {
    echoed.take(member);
  }
  configuration.document = toDocument(std::move(echoed));
  return configuration;
}

PoolSpec toPoolSpec(Value& pool, VmSize size) {
  PoolSpec spec{.configuration = toPoolConfiguration(pool, std::move(size))};
  if (pool["enableAutoScale"].flag()) {
    pool.setDefault("autoScaleEvaluationInterval", defaultEvaluationInterval);
    spec.autoScale = AutoScaleSettings{pool["autoScaleFormula"].text(),
                                       pool["autoScaleEvaluationInterval"].duration()};
  } else {
    spec.target.dedicated = pool.setDefault("targetDedicatedNodes", 0).integer();
    spec.target.lowPriority = pool.setDefault("targetLowPriorityNodes", 0).integer();
    spec.resizeTimeout = pool["resizeTimeout"].duration();
  }
  return spec;
}

}  // namespace batchite::api::batch
