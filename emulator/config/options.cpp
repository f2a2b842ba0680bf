#include "emulator/config/options.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <iterator>
#include <stdexcept>
#include <thread>

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netinet/in.h>
#include <nlohmann/json.hpp>

#include "api/auth/shared_key.hpp"
#include "api/control/faults_json.hpp"
#include "api/control/rules_json.hpp"
#include "base/json/strict.hpp"
#include "base/text.hpp"
#include "emulator/config/config_file.hpp"
#include "hpc/hpc.hpp"

namespace batchite::emulator {
namespace {

constexpr int maxClockSpeed = 100'000;
constexpr int maxCoresOfSize = 10'000;
constexpr std::array<std::string_view, 3> clockKindNames{"skip", "real", "manual"};
constexpr std::array<std::string_view, 5> logLevelOptionNames{"debug", "info", "warning", "error",
                                                              "off"};

/// Whether an option with two values has the one that is not its default.
bool choosesOther(const JsonField& field, std::string_view usual, std::string_view other) {
  return field.choice(std::array{usual, other}) == 1;
}

template <class Address>
std::optional<Address> parseIpAddress(int family, const std::string& text) {
  Address address{};
  if (!isSpeltWith(text, ".:") || inet_pton(family, text.c_str(), &address) != 1) {
    return std::nullopt;
  }
  return address;
}

bool isLoopbackHost(const std::string& host) {
  if (parseIpAddress<in_addr>(AF_INET, host)) return host.starts_with("127.");
  if (const auto v6 = parseIpAddress<in6_addr>(AF_INET6, host)) return IN6_IS_ADDR_LOOPBACK(&*v6);
  return host == "localhost";
}

std::string readListenHost(const JsonField& field) {
  std::string host = lower(field.text());
  if (host != "localhost" && !parseIpAddress<in_addr>(AF_INET, host) &&
      !parseIpAddress<in6_addr>(AF_INET6, host)) {
    field.expected("an IPv4 address, an IPv6 address or localhost");
  }
  return host;
}

std::string readAllowedHost(const JsonField& field) {
  std::string host = lower(field.text());
  const bool hasEmptyLabel = ('.' + host + '.').find("..") != std::string::npos;
  if ((!isSpeltWith(host, ".-_") || hasEmptyLabel) && !parseIpAddress<in6_addr>(AF_INET6, host)) {
    field.expected("a host name or an address, without scheme or port");
  }
  return host;
}

std::string readAccountName(const JsonField& field) {
  const std::string& name = field.text();
  if (name.size() < 3 || name.size() > 24 || !isSpeltWith(name) || name != lower(name)) {
    field.expected("3 to 24 lower-case letters and digits, as on Azure");
  }
  return name;
}

std::string readStorageName(const JsonField& field, const StorageOptions& storage) {
  if (!storage.account && !storage.azurite) field.refuse("it needs storage or azurite to map onto");
  return readAccountName(field);
}

std::string readAccountKey(const JsonField& field) {
  const std::string& key = field.text();
  try {
    [[maybe_unused]] const api::SharedKey usable("", key);
  } catch (const std::invalid_argument& error) {
    field.refuse(error.what());
  }
  return key;
}

bool readAuthentication(const JsonField& field, const std::string& host) {
  const bool open = choosesOther(field, "strict", "none");
  if (open && !isLoopbackHost(host)) {
    field.refuse(fmt::format(
        "none would let anyone who reaches {} run commands here; it needs a loopback host", host));
  }
  return !open;
}

std::string readLocalPath(const JsonField& field) {
  const std::string& path = field.text();
  // The value is not shown, since the likely mistake is to give the key itself.
  if (path.empty() || path.find_first_of(std::string_view("\n\0", 2)) != std::string::npos ||
      path.find("-----BEGIN") != std::string::npos) {
    field.refuse("expected a path");
  }
  return std::filesystem::absolute(path);
}

std::string readTlsFolder(const JsonField& field, bool intercept) {
  if (intercept) field.refuse("an authority for Azure's names is never saved; drop intercept");
  return readLocalPath(field);
}

double readClockSpeed(const JsonField& field, ClockKind clock) {
  const double speed = field.number();
  if (speed <= 0 || speed > maxClockSpeed) {
    field.expected(fmt::format("a number above 0 and at most {}", maxClockSpeed));
  }
  if (clock != ClockKind::real) field.refuse("only the real clock has a speed; set clock to real");
  return speed;
}

Time readStartTime(const JsonField& field) {
  // The library tells the time as a `system_clock::time_point`, which ends in 2262.
  constexpr std::chrono::sys_days latest = std::chrono::year(2200) / 1 / 1;
  const Time time = field.time();
  if (time < Time{} || time >= latest) field.expected("a time in the years 1970 to 2199");
  return time;
}

std::string readVariableName(const JsonField& field) {
  if (!isSpeltWith(field.text(), "_.-")) {
    // The value is not shown, since `NAME=secret` is the likely mistake.
    field.refuse("expected the name of an environment variable, without a value");
  }
  return field.text();
}

template <class Read>
auto readEachItem(const JsonField& list, Read read) {
  std::vector<decltype(read(list))> values;
  std::ranges::transform(list.items(), std::back_inserter(values), read);
  return values;
}

void readDelays(const JsonField& field, scheduler::Delays& delays) {
  std::vector<JsonField::Key> keys;
  keys.reserve(scheduler::delayTable.size());
  for (const scheduler::DelayEntry& entry : scheduler::delayTable) {
    keys.push_back({entry.name, [&delay = delays.*entry.member](const JsonField& it) {
                      delay = it.duration();
                      if (delay > std::chrono::days(365)) it.expected("at most 365 days");
                    }});
  }
  field.readObject(keys);
}

ById<int> readFamilyCores(const JsonField& field) {
  ById<int> limits;
  for (const auto& [family, cores] : field.members()) {
    if (!limits.emplace(family, cores.integer(0)).second)
      cores.refuse("this family is given twice");
  }
  return limits;
}

void readQuota(const JsonField& field, scheduler::Quota& quota) {
  field.readObject({
      {"dedicatedCores", [&](const JsonField& it) { quota.dedicatedCores = it.integer(0); }},
      {"lowPriorityCores", [&](const JsonField& it) { quota.lowPriorityCores = it.integer(0); }},
      {"pools", [&](const JsonField& it) { quota.pools = it.integer(0); }},
      {"activeJobs", [&](const JsonField& it) { quota.activeJobs = it.integer(0); }},
      {"familyCores", [&](const JsonField& it) { quota.familyCores = readFamilyCores(it); }},
  });
}

scheduler::VmSize readVmSize(const JsonField& field) {
  scheduler::VmSize size;
  field.readObject({
      {"name",
       [&](const JsonField& it) {
         size.name = it.text();
         if (!isSpeltWith(size.name, "_-")) it.expected("a name such as Standard_D2s_v3");
       },
       /*required=*/true},
      {"family", [&](const JsonField& it) { size.family = it.text(); }},
      {"cores", [&](const JsonField& it) { size.cores = it.integer(1, maxCoresOfSize); },
       /*required=*/true},
      {"memoryGiB",
       [&](const JsonField& it) {
         size.memoryGiB = it.number();
         if (size.memoryGiB < 0) it.expected("a number that is not negative");
       }},
      {"gpus", [&](const JsonField& it) { size.gpus = it.integer(0, maxCoresOfSize); }},
  });
  return size;
}

/// Enough for a test's tasks to wait on each other, and for every core to have work.
int usualProcessLimit() {
  return std::max(128, 2 * static_cast<int>(std::thread::hardware_concurrency()));
}

std::string readContainerEngine(const JsonField& field) {
  const std::string& program = field.text();
  if (program.empty() || program.find('\0') != std::string::npos)
    field.expected("a program, such as podman");
  return program.find('/') == std::string::npos ? program
                                                : std::filesystem::absolute(program).string();
}

/// A name that becomes part of a management id.
std::string readPathName(const JsonField& field, const std::string& punctuation) {
  if (!isSpeltWith(field.text(), punctuation)) field.expected("letters, digits and " + punctuation);
  return field.text();
}

std::vector<scheduler::VmSize> readVmSizes(const JsonField& field) {
  ById<bool> seen;
  return readEachItem(field, [&](const JsonField& item) {
    scheduler::VmSize size = readVmSize(item);
    if (!seen.emplace(size.name, true).second) item.refuse("an earlier size has the same name");
    return size;
  });
}

void addPartitionPools(const JsonField& partitions, SeededState& state) {
  std::size_t index = 0;
  for (std::string& pool : hpc::poolsForPartitions(partitions.json())) {
    state.entries.push_back({fmt::format("partitions[{}]", index++), "/pools", std::move(pool)});
  }
}

}  // namespace

Options parseOptions(std::string_view json) {
  using It = const JsonField&;
  const nlohmann::json document = gatherOptions(json);
  Options options;
  scheduler::Settings& settings = options.scheduler;
  settings.maxProcesses = usualProcessLimit();
  // The order matters: `auth` looks at `host`, `tlsFolder` at `intercept`, `speed` at `clock`, and
  // `delays` amends `timing`.
  JsonField(document).readObject({
      {"host", [&](It it) { options.host = readListenHost(it); }},
      {"port", [&](It it) { options.port = it.integer(0, 65535); }},
      {"account", [&](It it) { options.account = readAccountName(it); }},
      {"subscription", [&](It it) { options.subscription = readPathName(it, "-"); }},
      {"resourceGroup", [&](It it) { options.resourceGroup = readPathName(it, "-_.()"); }},
      {"key", [&](It it) { options.key = readAccountKey(it); }},
      {"auth", [&](It it) { options.authenticate = readAuthentication(it, options.host); }},
      {"allowHost", [&](It it) { options.allowHosts = readEachItem(it, readAllowedHost); }},
      {"intercept", [&](It it) { options.intercept = it.boolean(); }},
      {"tlsCertificate", [&](It it) { options.tlsCertificate = readLocalPath(it); }},
      {"tlsKey", [&](It it) { options.tlsKey = readLocalPath(it); }},
      {"tlsFolder", [&](It it) { options.tlsFolder = readTlsFolder(it, options.intercept); }},
      {"tokenLifetime",
       [&](It it) {
         options.tokenLifetime = it.duration();
         if (options.tokenLifetime > std::chrono::days(365)) it.expected("at most P365D");
       }},
      {"clock", [&](It it) { options.clock = static_cast<ClockKind>(it.choice(clockKindNames)); }},
      {"speed", [&](It it) { options.speed = readClockSpeed(it, options.clock); }},
      {"startTime", [&](It it) { options.startTime = readStartTime(it); }},
      {"timing",
       [&](It it) {
         if (choosesOther(it, "instant", "realistic"))
           settings.delays = scheduler::realisticDelays();
       }},
      {"delays", [&](It it) { readDelays(it, settings.delays); }},
      {"tasks", [&](It it) { settings.simulateTasks = choosesOther(it, "process", "simulated"); }},
      {"adminStartTasks",
       [&](It it) { settings.runAdminStartTasks = choosesOther(it, "simulate", "run"); }},
      {"seed", [&](It it) { settings.seed = it.unsigned64(); }},
      {"logLevel",
       [&](It it) { options.logLevel = static_cast<LogLevel>(it.choice(logLevelOptionNames)); }},
      {"passEnv", [&](It it) { options.passEnv = readEachItem(it, readVariableName); }},
      {"cmdShim", [&](It it) { options.cmdShim = it.boolean(); }},
      {"maxProcesses", [&](It it) { settings.maxProcesses = it.integer(1); }},
      {"isolate", [&](It it) { options.isolate = it.boolean(); }},
      {"containers", [&](It it) { options.containersOnHost = choosesOther(it, "engine", "host"); }},
      {"containerEngine", [&](It it) { options.containerEngine = readContainerEngine(it); }},
      {"storage", [&](It it) { options.storage.account = readConnectionString(it); }},
      {"azurite", [&](It it) { options.storage.azurite = readAzurite(it, options.storage); }},
      {"storageName",
       [&](It it) { options.storage.productionName = readStorageName(it, options.storage); }},
      {"transferTimeout",
       [&](It it) { options.storage.transferTimeout = readTransferTimeout(it); }},
      {"packages", [&](It it) { readLocalPackages(it, options.storage, settings.applications); }},
      {"mounts", [&](It it) { options.storage.mounts = readMountFolders(it); }},
      {"images", [&](It it) { options.strictImages = choosesOther(it, "any", "strict"); }},
      {"quota", [&](It it) { readQuota(it, settings.quota); }},
      {"vmSizes", [&](It it) { settings.vmSizes = readVmSizes(it); }},
      {"state", [&](It it) { options.state = readSeededState(it); }},
      {"partitions", [&](It it) { addPartitionPools(it, options.state); }},
      {"faults",
       [&](It it) {
         for (It fault : it.items()) settings.faults.push_back(api::readFault(fault));
       }},
      {"rules", [&](It it) { settings.rules = api::readRules(it.json()); }},
      {"data", [&](It it) { options.data = readLocalPath(it); }},
      {"snapshot", [&](It it) { options.snapshot = readLocalPath(it); }},
  });
  options.givesTasks = document.contains("tasks");
  options.givesRules = document.contains("rules");
  if (!options.snapshot.empty() && !options.state.entries.empty()) {
    throw std::invalid_argument("snapshot and state: each says what to start from, so give one");
  }
  if (options.tlsCertificate.empty() != options.tlsKey.empty()) {
    throw std::invalid_argument("tlsCertificate and tlsKey: give both, or neither");
  }
  return options;
}

}  // namespace batchite::emulator
