#include "api/batch/pools/pool_input.hpp"

#include <algorithm>
#include <memory>
#include <utility>

#include <fmt/format.h>

#include "api/batch/pools/images.hpp"
#include "api/batch/pools/machine_input.hpp"
#include "api/batch/tasks/task_input.hpp"

namespace batchite::api::batch {
namespace {

using namespace scheduler;

VmSize lookUpSize(const Call& call, const Value& name, bool cloudService) {
  const std::vector<VmSize>& extra = call.account().settings.vmSizes;
  const auto size =
      cloudService ? findCloudServiceSize(name.text(), extra) : findVmSize(name.text(), extra);
  if (!size) {
    call.host.warnOnce("the VM size " + name.text().substr(0, 64) +
                       R"( is unknown; if Azure has it, add it to "vmSizes")");
    throw invalidProperty(name.name(), name.text());
  }
  return *size;
}

/// A mixed pool's sizes share a family and a core count, so the first can stand for all.
VmSize readMixedSize(const Call& call, const Value& profile) {
  const auto entries = profile["vmSizes"].children();
  if (entries.empty()) throw missingProperty("vmSizes");
  VmSize first = lookUpSize(call, entries.front()["name"], false);
  for (const Value& entry : entries) {
    const VmSize size = lookUpSize(call, entry["name"], false);
    if (size.cores != first.cores || size.family != first.family) {
      throw invalidSetting("vmSizes", "All sizes must have one family and one number of cores");
    }
    if (entry["rank"] && profile["allocationStrategy"].text() != "prioritized") {
      throw invalidSetting("rank", "It needs the allocation strategy 'prioritized'");
    }
  }
  return first;
}

VmSize readSize(const Call& call, Value& pool) {
  const bool mixed = static_cast<bool>(pool["vmSkuProfile"]);
  if (mixed && !equalNoCase(pool["vmSize"].text(), "Mix")) {
    throw invalidProperty("vmSize", pool["vmSize"].text(), "It must be Mix with a vmSkuProfile");
  }
  VmSize size = mixed ? readMixedSize(call, pool["vmSkuProfile"])
                      : lookUpSize(call, pool["vmSize"],
                                   static_cast<bool>(pool["cloudServiceConfiguration"]));
  pool.set("vmSize", lower(pool["vmSize"].text()));
  return size;
}

void readMachine(const Call& call, Value& pool, PoolConfiguration& configuration) {
  Value* machine = pool.find("virtualMachineConfiguration");
  configuration.cloudService = static_cast<bool>(pool["cloudServiceConfiguration"]);
  if (machine == nullptr && !configuration.cloudService) {
    throw missingProperty("virtualMachineConfiguration");
  }
  if (machine == nullptr) {
    call.host.warnOnce(
        "cloudServiceConfiguration is accepted here, but Azure no longer creates such pools");
    configuration.os = OperatingSystem::windows;
    return;
  }
  if (configuration.cloudService) {
    throw invalidSetting("cloudServiceConfiguration",
                         "It cannot be specified with virtualMachineConfiguration");
  }
  checkVirtualMachine(call, *machine);
  if ((*machine)["diskEncryptionConfiguration"]["customerManagedKey"] && !pool["identity"]) {
    throw invalidProperty("identity", "",
                          "Pool Identity is required when using CustomerManagedKey.");
  }
  if (isWindowsAgent((*machine)["nodeAgentSKUId"].text())) {
    configuration.os = OperatingSystem::windows;
  }
  configuration.containers = static_cast<bool>((*machine)["containerConfiguration"]);
}

std::vector<User> readUsers(Value& pool, const PoolConfiguration& configuration) {
  const bool windows = configuration.os == OperatingSystem::windows;
  std::vector<User> users;
  std::set<std::string, LessNoCase> names;
  for (Value& account : pool.itemsOf("userAccounts")) {
    const std::string name = account["name"].text();
    if (!names.insert(name).second) throw invalidProperty("name", name, "The user is listed twice");
    const char* foreign = windows ? "linuxUserConfiguration" : "windowsUserConfiguration";
    if (account[foreign]) {
      throw invalidSetting(foreign, "The user configuration for user account '" + name +
                                        "' has a mismatch with the OS (Windows/Linux) "
                                        "configuration specified in VirtualMachineConfiguration");
    }
    if (windows) {
      account.setDefault("windowsUserConfiguration", Value::Children())
          .setDefault("loginMode", configuration.cloudService ? "interactive" : "batch");
    }
    users.push_back({.name = name, .admin = account["elevationLevel"].text() == "admin"});
  }
  return users;
}

std::vector<Mount> readMounts(const Value& given) {
  std::vector<Mount> mounts;
  for (const Value& entry : given.children()) {
    const Value& mount = entry.children().front();
    std::string source = mount["source"].text() + mount["azureFileUrl"].text();
    if (source.empty()) source = mount["accountName"].text() + '/' + mount["containerName"].text();
    mounts.push_back({mount["relativeMountPath"].text(), std::move(source)});
  }
  return mounts;
}

std::optional<AutoScaleSettings> readSizing(Value& pool) {
  if (!pool["enableAutoScale"].flag()) {
    if (pool["autoScaleFormula"]) {
      throw invalidSetting("autoScaleFormula", "It can be specified only with enableAutoScale");
    }
    pool.setDefault("targetDedicatedNodes", 0);
    pool.setDefault("targetLowPriorityNodes", 0);
    return std::nullopt;
  }
  if (!pool["autoScaleFormula"]) throw missingProperty("autoScaleFormula");
  for (const char* target : {"targetDedicatedNodes", "targetLowPriorityNodes"}) {
    // Some clients cannot leave a number out, and send 0.
    if (pool[target].integer() != 0) {
      throw invalidProperty(target, std::to_string(pool[target].integer()),
                            "It cannot be specified with enableAutoScale");
    }
  }
  pool.setDefault("autoScaleEvaluationInterval", defaultEvaluationInterval);
  return AutoScaleSettings{pool["autoScaleFormula"].text(),
                           pool["autoScaleEvaluationInterval"].duration()};
}

}  // namespace

void checkMetadata(const Value& metadata) {
  for (const Value& item : metadata.children()) {
    if (item["name"].text().empty()) throw BatchError(errors::emptyMetadataKey);
  }
}

PoolConfiguration readPoolConfiguration(const Call& call, Value& pool) {
  PoolConfiguration configuration{.size = readSize(call, pool)};
  readMachine(call, pool, configuration);
  checkPoolNetwork(pool["networkConfiguration"], call.version);
  checkMounts(pool["mountConfiguration"]);
  configuration.mounts = readMounts(pool["mountConfiguration"]);
  checkMetadata(pool["metadata"]);

  configuration.slotsPerNode = pool["taskSlotsPerNode"].integer();
  if (configuration.slotsPerNode > 4 * configuration.size.cores) {
    throw invalidProperty("taskSlotsPerNode", std::to_string(configuration.slotsPerNode),
                          fmt::format("It cannot be more than 4 times the size's {} cores",
                                      configuration.size.cores));
  }
  configuration.interNodeCommunication = pool["enableInterNodeCommunication"].flag();
  configuration.pack = pool["taskSchedulingPolicy"]["nodeFillType"].text() == "Pack";
  configuration.users = readUsers(pool, configuration);
  if (Value* startTask = pool.find("startTask")) {
    configuration.startTask = std::make_shared<const SpecialTask>(readSpecialTask(*startTask, 0));
  }
  for (Value& reference : pool.itemsOf("certificateReferences")) {
    configuration.certificates.push_back(lower(reference["thumbprint"].text()));
    reference.set("thumbprint", configuration.certificates.back());
  }
  configuration.packages = readPackageReferences(pool["applicationPackageReferences"]);

  // The scheduler changes these, and so answers for them.
  Value echoed = pool;
  for (const char* member :
       {"id", "targetDedicatedNodes", "targetLowPriorityNodes", "resizeTimeout", "enableAutoScale",
        "autoScaleFormula", "autoScaleEvaluationInterval"}) {
    echoed.take(member);
  }
  configuration.document = toDocument(std::move(echoed));
  return configuration;
}

PoolSpec readPool(const Call& call, Value& pool) {
  PoolSpec spec{.configuration = readPoolConfiguration(call, pool), .autoScale = readSizing(pool)};
  spec.target = {pool["targetDedicatedNodes"].integer(), pool["targetLowPriorityNodes"].integer()};
  if (!spec.autoScale) spec.resizeTimeout = pool["resizeTimeout"].duration();
  return spec;
}

}  // namespace batchite::api::batch
