#include "api/batch/pools/pool_input.hpp"

#include <algorithm>
#include <set>
#include <string>
#include <string_view>
#include <vector>

#include <fmt/format.h>

#include "api/batch/pools/image_input.hpp"
#include "api/batch/pools/linked_resources.hpp"
#include "api/batch/pools/machine_input.hpp"
#include "api/batch/pools/network_input.hpp"
#include "api/batch/pools/pool_spec.hpp"
#include "api/batch/retirements.hpp"
#include "api/batch/tasks/task_input.hpp"
#include "scheduler/notices.hpp"

namespace batchite::api::batch {
namespace {

using namespace scheduler;

constexpr EndOfLife endOfCloudServices{dateOf(2024, 2, 29), dateOf(2024, 10, 1)};

void noteUnlistedSize(Host& host, const VmSize& size) {
  if (!size.traits || std::ranges::count(scheduler::knownVmSizes(), size.name, &VmSize::name) > 0)
    return;
  host.notice({notices::unlistedSize, "",
               "The VM size " + size.name +
                   " is not listed. It is assumed to exist, and to be what its name implies."});
}

VmSize lookUpSize(const CheckContext& context, const Value& name, bool cloudService,
                  const PoolConfiguration* before) {
  if (before != nullptr && before->cloudService == cloudService &&
      equalNoCase(before->size.name, name.text())) {
    return before->size;
  }
  const std::vector<VmSize>& extra = context.host.account().settings.vmSizes;
  auto size =
      cloudService ? findCloudServiceSize(name.text(), extra) : findVmSize(name.text(), extra);
  if (!size) {
    context.host.warnOnce("the VM size " + name.text().substr(0, 64) +
                          R"( is unknown; if Azure has it, add it to "vmSizes")");
    throw invalidProperty(name.name(), name.text());
  }
  if (context.takesAnyMachine) size->traits.reset();
  if (const auto end = endOfLifeOf(*size); end && !cloudService) {
    checkRetirement(context.host, *end, "the VM size " + size->name, name.name(), name.text());
  }
  if (!cloudService) noteUnlistedSize(context.host, *size);
  return *size;
}

/// Only the A, B, D, E and F families can be mixed. A custom size is assumed to be in one of them.
bool canBeMixed(const VmSize& size) {
  std::string_view name = size.name;
  takePart(name, "_");
  return !size.traits || name.find_first_of("ABDEF") == 0;
}

/// A mixed pool's sizes share an architecture and a core count, so the first can stand for all.
VmSize readMixedSize(const CheckContext& context, const Value& profile,
                     const PoolConfiguration* before) {
  const auto entries = profile["vmSizes"].children();
  if (entries.empty()) throw missingProperty("vmSizes");
  VmSize first = lookUpSize(context, entries.front()["name"], false, before);
  for (const Value& entry : entries) {
    const VmSize size = lookUpSize(context, entry["name"], false, before);
    if (!canBeMixed(size)) {
      throw invalidProperty("vmSizes", size.name, "It must be of the A, B, D, E or F family");
    }
    if (size.cores != first.cores ||
        (size.traits && first.traits && size.traits->arm64 != first.traits->arm64)) {
      throw invalidSetting("vmSizes", "All sizes must have one architecture and number of cores");
    }
    if (static_cast<bool>(entry["rank"]) !=
        (profile["allocationStrategy"].text() == "prioritized")) {
      throw invalidSetting(
          "rank", "Each size needs one with the allocation strategy 'prioritized', and only then");
    }
  }
  return first;
}

VmSize readSize(const CheckContext& context, const Value& pool, const PoolConfiguration* before) {
  const Value& name = pool["vmSize"];
  if (!pool["vmSkuProfile"]) {
    return lookUpSize(context, name, static_cast<bool>(pool["cloudServiceConfiguration"]), before);
  }
  if (!equalNoCase(name.text(), "Mix")) {
    throw invalidProperty("vmSize", name.text(), "It must be Mix with a vmSkuProfile");
  }
  return readMixedSize(context, pool["vmSkuProfile"], before);
}

void checkMachine(const CheckContext& context, const Value& pool, const Value& before) {
  const Value& machine = pool["virtualMachineConfiguration"];
  if (!machine) {
    if (!pool["cloudServiceConfiguration"]) throw missingProperty("virtualMachineConfiguration");
    if (!before["cloudServiceConfiguration"]) {
      checkRetirement(context.host, endOfCloudServices, "cloudServiceConfiguration",
                      BatchError(errors::cloudServiceConfigurationRetired));
    }
    return;
  }
  if (pool["cloudServiceConfiguration"]) {
    throw invalidSetting("cloudServiceConfiguration",
                         "It cannot be specified with virtualMachineConfiguration");
  }
  if (const Value& old = before["virtualMachineConfiguration"]; machine != old) {
    checkImage(context, machine, old);
    checkVirtualMachine(machine);
  }
  if (machine["diskEncryptionConfiguration"]["customerManagedKey"] && !pool["identity"]) {
    throw invalidProperty("identity", "",
                          "Pool Identity is required when using CustomerManagedKey.");
  }
}

void checkUsers(const Value& pool) {
  const char* foreign = runsWindows(pool) ? "linuxUserConfiguration" : "windowsUserConfiguration";
  std::set<std::string, LessNoCase> names;
  for (const Value& account : pool["userAccounts"].children()) {
    const std::string& name = account["name"].text();
    if (!names.insert(name).second) throw invalidProperty("name", name, "The user is listed twice");
    if (account[foreign]) {
      throw invalidSetting(foreign, "The user configuration for user account '" + name +
                                        "' has a mismatch with the OS (Windows/Linux) "
                                        "configuration specified in VirtualMachineConfiguration");
    }
  }
}

void checkUserIds(const Value& accounts) {
  for (const Value& account : accounts.children()) {
    const Value& user = account["linuxUserConfiguration"];
    if (static_cast<bool>(user["uid"]) != static_cast<bool>(user["gid"])) {
      throw invalidSetting(user.name(), "uid and gid must be specified together or not at all");
    }
  }
}

void checkSizing(const Value& pool) {
  if (!pool["enableAutoScale"].flag()) {
    if (pool["autoScaleFormula"]) {
      throw invalidSetting("autoScaleFormula", "It can be specified only with enableAutoScale");
    }
    return;
  }
  if (!pool["autoScaleFormula"]) throw missingProperty("autoScaleFormula");
  for (const char* target : {"targetDedicatedNodes", "targetLowPriorityNodes"}) {
    // Some clients cannot leave a number out, and send 0.
    if (pool[target].integer() != 0) {
      throw invalidProperty(target, std::to_string(pool[target].integer()),
                            "It cannot be specified with enableAutoScale");
    }
  }
}

}  // namespace

void checkMetadata(const Value& metadata) {
  for (const Value& item : metadata.children()) {
    if (item["name"].text().empty()) throw BatchError(errors::emptyMetadataKey);
  }
}

VmSize checkPool(const CheckContext& context, const Value& pool, const PoolConfiguration* before) {
  VmSize size = readSize(context, pool, before);
  // What a change leaves alone is not judged again: the pool may be older than a rule.
  const Value none;
  const Value& old = before != nullptr ? fromDocument(before->document) : none;
  const auto isNew = [&](const Value& part) { return part && part != old[part.name()]; };
  const Value& machine = pool["virtualMachineConfiguration"];
  checkMachine(context, pool, old);
  if (const Value& policy = pool["upgradePolicy"]; isNew(policy) || isNew(machine)) {
    checkUpgradePolicy(policy, machine);
  }
  if (const Value& network = pool["networkConfiguration"]; isNew(network))
    checkPoolNetwork(network);
  if (const Value& mounts = pool["mountConfiguration"]; isNew(mounts)) checkMounts(mounts);
  if (const Value& users = pool["userAccounts"]; isNew(users)) checkUserIds(users);
  if (const Value& task = pool["startTask"]; isNew(task)) checkStartTask(task);
  checkMetadata(pool["metadata"]);
  if (const int slots = pool["taskSlotsPerNode"].integer(); slots > 4 * size.cores) {
    throw invalidProperty(
        "taskSlotsPerNode", std::to_string(slots),
        fmt::format("It cannot be more than 4 times the size's {} cores", size.cores));
  }
  checkUsers(pool);
  checkSizing(pool);
  checkSpotNodes(machine, pool["targetLowPriorityNodes"].integer());
  checkLinkedResources(context, pool, before);
  return size;
}

void noteMachine(Host& host, const PoolConfiguration& pool) {
  if (pool.cloudService)
    return noteEndOfLife(host, endOfCloudServices, "cloudServiceConfiguration");
  // Look the size up again, because older data does not say whether it came from the catalogue.
  const auto size = findVmSize(pool.size.name, host.account().settings.vmSizes);
  if (const auto end = size ? endOfLifeOf(*size) : std::nullopt) {
    noteEndOfLife(host, *end, "the VM size " + pool.size.name);
  }
  if (size) noteUnlistedSize(host, *size);
  noteImage(host, fromDocument(pool.document)["virtualMachineConfiguration"]);
}

PoolSpec readPool(const CheckContext& context, Value& pool, const PoolConfiguration* before) {
  return toPoolSpec(pool, checkPool(context, pool, before));
}

}  // namespace batchite::api::batch
