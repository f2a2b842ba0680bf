#include "emulator/config/option_table.hpp"

#include <algorithm>
#include <array>
#include <filesystem>
#include <iterator>
#include <set>
#include <stdexcept>

#include <arpa/inet.h>
#include <fmt/format.h>
#include <netinet/in.h>

#include "api/auth/shared_key.hpp"
#include "api/control/faults_json.hpp"
#include "api/control/rules_json.hpp"
#include "base/text.hpp"
#include "emulator/config/options.hpp"
#include "emulator/config/route_options.hpp"
#include "emulator/config/vault_options.hpp"
#include "scheduler/notices.hpp"

namespace batchite::emulator {
namespace {

constexpr int maxClockSpeed = 100'000;
constexpr int maxCoresOfSize = 10'000;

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

std::string readAccountKey(const JsonField& field) {
  const std::string& key = field.text();
  try {
    [[maybe_unused]] const api::SharedKey usable("", key);
  } catch (const std::invalid_argument& error) {
    field.refuse(error.what());
  }
  return key;
}

bool readAuthentication(const OptionField& field, const std::string& host) {
  const bool open = field.is("none");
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

void readDelays(const JsonField& field, scheduler::Settings& settings) {
  std::vector<JsonField::Key> keys;
  keys.reserve(scheduler::delayTable.size());
  for (const scheduler::DelayEntry& entry : scheduler::delayTable) {
    keys.push_back({entry.name, [&settings, member = entry.member](const JsonField& it) {
                      const Duration delay = settings.delays.*member = it.duration();
                      settings.unobservedDelays.*member = {};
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
    scheduler::VmSize size;
    item.readObject(vmSizeKeys(size));
    if (!seen.emplace(size.name, true).second) item.refuse("an earlier size has the same name");
    return size;
  });
}

std::set<std::string_view> readNoticeCodes(const JsonField& list) {
  std::vector<std::string_view> codes;
  for (const NoticeKind& kind : notices::all()) codes.push_back(kind.code);
  std::set<std::string_view> named;
  for (const JsonField& item : list.items()) named.insert(codes[item.choice(codes)]);
  return named;
}

Duration readTokenLifetime(const JsonField& field) {
  if (field.duration() > std::chrono::days(365)) field.expected("at most P365D");
  return field.duration();
}

std::string readFolder(const JsonField& field) {
  std::error_code error;
  const std::filesystem::path folder = std::filesystem::canonical(field.text(), error);
  if (error || field.text().find('\0') != std::string::npos ||
      !std::filesystem::is_directory(folder, error)) {
    field.expected("a folder that exists");
  }
  return folder;
}

std::string readWritableFolder(const JsonField& field) {
  std::string folder = readFolder(field);
  const std::string closed = folder == "/" ? folder : folder + '/';
  for (const std::string_view own : {"/mnt/batch/", "/proc/", "/sys/", "/dev/"}) {
    const bool isWithin = closed.starts_with(own) && !closed.starts_with("/dev/shm/");
    if (isWithin || own.starts_with(closed)) {
      field.refuse(fmt::format("a node has its own {}, so {} cannot be shared",
                               own.substr(0, own.size() - 1), folder));
    }
  }
  return folder;
}

std::string readSystem(const JsonField& field) {
  const std::string& text = field.text();
  if (!text.starts_with(imagePrefix)) return readFolder(field);
  const std::string_view name = std::string_view(text).substr(imagePrefix.size());
  if (name.starts_with('-') || !isSpeltWith(name, "._-/:@"))
    field.expected("an image's name after image:");
  return text;
}

scheduler::NodeKind readNodeKind(const OptionField& field, const NodeOptions& nodes) {
  const auto kind = field.as<scheduler::NodeKind>();
  if (nodes.kind && kind != nodes.kind) field.refuse("isolate means machine, so drop one of them");
  return kind;
}

}  // namespace

std::span<const Option> optionTable() {
  using enum Option::Kind;
  using It = const OptionField&;
  // Key, kind, form, default, summary; details; reader.
  static constexpr auto table = std::to_array<Option>({
      {"host", text, "ADDRESS", "`127.0.0.1`", "The address to listen on", "",
       [](It it, Options& to) { to.host = readListenHost(it); }},
      {"port", number, "N", "10100 for `serve`, else 0", "The port; 0 picks a free one", "",
       [](It it, Options& to) { to.port = it.integer(0, 65535); }},
      {"account", text, "NAME", "`batchite`", "The account's name", "",
       [](It it, Options& to) { to.account = readAccountName(it); }},
      {"subscription", text, "ID", "all zeros", "The account's subscription", "",
       [](It it, Options& to) { to.scheduler.profile.subscription = to.subscription = readPathName(it, "-"); }},
      {"resourceGroup", text, "NAME", "`batchite`", "The account's resource group", "",
       [](It it, Options& to) { to.resourceGroup = readPathName(it, "-_.()"); }},
      {"key", text, "BASE64", "`BATCHITE_KEY`, or random", "The account's key, in base64",
       "See [below](#the-key).",
       [](It it, Options& to) { to.key = readAccountKey(it); }},
      {"auth", choice, "strict|none", "`strict`", "`none` asks for no credential, on loopback only", "",
       [](It it, Options& to) { to.authenticate = readAuthentication(it, to.host); }},
      {"allowHost", list, "NAME", "`[]`", "Another host name that clients may use", "",
       [](It it, Options& to) { to.allowHosts = readEachItem(it, readAllowedHost); }},
      {"intercept", toggle, "", "`false`", "Answer for Azure's host names, as the HTTPS proxy",
       "See [Intercept](../batch/sign-in.md#intercept).",
       [](It it, Options& to) { to.intercept = it.boolean(); }},
      {"tlsCertificate", path, "FILE", "a local CA's", "Your own certificate, in PEM", "",
       [](It it, Options& to) { to.tlsCertificate = readLocalPath(it); }},
      {"tlsKey", path, "FILE", "", "That certificate's private key", "",
       [](It it, Options& to) { to.tlsKey = readLocalPath(it); }},
      {"tlsFolder", path, "DIR", "", "Where the local CA is kept between runs",
       "See [TLS](../batch/sign-in.md#tls).",
       [](It it, Options& to) { to.tlsFolder = readTlsFolder(it, to.intercept); }},
      {"tokenLifetime", duration, "DURATION", "`PT1H`", "How long tokens last", "Up to `P365D`.",
       [](It it, Options& to) { to.tokenLifetime = readTokenLifetime(it); }},
      {"identityRole", choice, "dataContributor|accountContributor|jobSubmitter|accountReader", "`dataContributor`", "The role of identities that were assigned none",
       "See [Roles](../batch/identities.md#roles).",
       [](It it, Options& to) { to.identityRole = it.as<api::identity::BatchRole>(); }},
      {"clock", choice, "skip|real|manual", "`skip`", "How time passes",
       "See [Clocks](../testing/time.md#clocks).",
       [](It it, Options& to) { to.clock = it.as<ClockKind>(); }},
      {"speed", number, "X", "1", "How much faster the `real` clock runs",
       "Up to 100,000.",
       [](It it, Options& to) { to.speed = readClockSpeed(it, to.clock); }},
      {"startTime", time, "ISO8601", "now", "The clock's first reading",
       "UTC unless it has a zone.",
       [](It it, Options& to) { to.startTime = readStartTime(it); }},
      {"timing", choice, "observed|instant|realistic", "`observed`", "How long states such as `resizing` last",
       "See [Timing](../testing/time.md#timing).",
       [](It it, Options& to) {
         if (!it.is("observed")) to.scheduler.unobservedDelays = {};
         if (it.is("realistic")) to.scheduler.delays = scheduler::realisticDelays();
       }},
      {"delays", structure, "Delays", "`{}`", "How long single transitions last",
       "See [below](#delays).", [](It it, Options& to) { readDelays(it, to.scheduler); }},
      {"tasks", choice, "process|simulated", "`process`", "Whether commands really run", "",
       [](It it, Options& to) { to.scheduler.simulateTasks = it.is("simulated"); }},
      {"adminStartTasks", choice, "run|simulate", "`run`",
       "Whether `admin` start tasks run, or just succeed", "",
       [](It it, Options& to) { to.scheduler.simulateAdminStartTasks = it.is("simulate"); to.scheduler.runKeptAdminStartTasks = it.is("run"); }},
      {"passEnv", list, "NAME", "`[]`", "A variable that tasks inherit", "",
       [](It it, Options& to) { to.passEnv = readEachItem(it, readVariableName); }},
      {"cmdShim", toggle, "", "`false`", "Run `cmd /c X` with `sh` on Linux pools", "See [Tasks](../batch/tasks.md#cmd-on-a-linux-pool).",
       [](It it, Options& to) { to.cmdShim = it.boolean(); }},
      {"maxProcesses", number, "N", "128, or twice the cores", "How many tasks' commands run at once",
       "The default is the greater.",
       [](It it, Options& to) { to.scheduler.maxProcesses = it.integer(1); }},
      {"isolate", toggle, "", "`false`", "The same as `--nodes machine`", "",
       [](It it, Options& to) { if (it.boolean()) to.nodes.kind = scheduler::NodeKind::machine; }},
      {"nodes", choice, "host|confined|machine", "`machine`, or else `confined`", "What a node is",
       "See [Nodes](../batch/nodes.md).",
       [](It it, Options& to) { to.nodes.kind = readNodeKind(it, to.nodes); }},
      {"writable", list, "DIR", "`[]`", "A folder of yours that tasks may change", "See [Nodes](../batch/nodes.md#the-ways-out).",
       [](It it, Options& to) { to.nodes.writable = readEachItem(it, readWritableFolder); }, "*"},
      {"systems", structure, "Record<string, string>", "`{}`", "Root folders or local images, by node agent",
       "See [Nodes](../batch/nodes.md#another-system).",
       [](It it, Options& to) { for (const auto& [agent, root] : it.members()) to.nodes.systems[agent] = readSystem(root); }, "*"},
      {"containers", choice, "engine|host", "`engine`", "`host` runs container tasks without their image", "",
       [](It it, Options& to) { to.containersOnHost = it.is("host"); }},
      {"containerEngine", text, "PROGRAM", "`docker`, or else `podman`", "The command that runs container tasks", "",
       [](It it, Options& to) { to.containerEngine = readContainerEngine(it); }},
      {"storage", text, "CONNECTION_STRING", "", "The connection string of the storage account to link",
       "See [Storage](../batch/storage.md).",
       [](It it, Options& to) { to.storage.account = readConnectionString(it); }},
      {"azurite", toggle, "", "`false`", "Start an installed Azurite, and link that", "",
       [](It it, Options& to) { to.storage.azurite = readAzurite(it, to.storage); }},
      {"storageName", list, "NAME[:KEY]", "", "Serve `NAME.blob.core.windows.net` from the linked storage",
       "It takes one name or a list.",
       [](It it, Options& to) { to.storage.names = readStorageNames(it, to.storage); }},
      {"transferTimeout", duration, "DURATION", "`PT1M`", "How long a file's server may be silent",
       "Up to `P1D`.",
       [](It it, Options& to) { to.storage.transferTimeout = readTransferTimeout(it); }},
      {"routes", map, "HOST=URL", "`{}`", "Send a host or URL to a server, file or folder, or `direct`",
       "See [Routes](../batch/routes.md).",
       [](It it, Options& to) { applyRoutes(it, to); }},
      {"keyVaults", structure, "Record<string, Record<string, string>>", "`{}`", "Secrets, by vault and name",
       "See [Key Vault](../batch/key-vault.md).",
       [](It it, Options& to) { to.keyVaults = readKeyVaults(it, to.intercept); }},
      {"nameGuard", toggle, "", "`true`", "Resolve intercepted names to loopback",
       "See [Routes](../batch/routes.md#the-name-guard).",
       [](It it, Options& to) { to.nameGuard = it.boolean(); }},
      {"packages", structure, "object", "`[]`", "Local folders and zip files, as packages",
       "See [Storage](../batch/storage.md#application-packages).",
       [](It it, Options& to) { readLocalPackages(it, to.storage, to.scheduler.applications); },
       "*/path"},
      {"mounts", structure, "object", "`{}`", "Local folders, as mounts",
       "See [Storage](../batch/storage.md#mounts).",
       [](It it, Options& to) { to.storage.mounts = readMountFolders(it); }, "*"},
      {"images", choice, "any|strict", "`any`", "`strict` refuses unlisted images", "",
       [](It it, Options& to) { to.strictImages = it.is("strict"); }},
      {"quota", structure, "Quota", "`{}`", "Limits on cores, pools and jobs",
       "See [below](#quotas-and-sizes).",
       [](It it, Options& to) { it.readObject(quotaKeys(to.scheduler.quota)); }},
      {"vmSizes", structure, "VmSize[]", "`[]`", "VM sizes of your own",
       "See [below](#quotas-and-sizes).",
       [](It it, Options& to) { to.scheduler.vmSizes = readVmSizes(it); }},
      {"state", structure, "object", "`{}`", "Pools, jobs and tasks that exist from the start",
       "See [Seeded state](../testing/seeded-state.md).",
       [](It it, Options& to) { to.state = readSeededState(it); },
       "pools/* jobs/* jobSchedules/* tasks/*/*"},
      {"partitions", structure, "object", "`[]`", "Slurm partitions, each an autoscaling pool",
       "See [Slurm](../batch/slurm.md#partitions).",
       [](It it, Options& to) { readPartitions(it, to.state); }},
      {"faults", structure, "Fault[]", "`[]`", "Faults to start with",
       "See [Faults](../testing/faults.md).",
       [](It it, Options& to) { to.scheduler.faults = readEachItem(it, api::readFault); }},
      {"rules", structure, "Rule[]", "`[]`", "Outcomes for commands that should not run",
       "See [below](#rules).",
       [](It it, Options& to) { to.scheduler.rules = api::readRules(it.json()); }},
      {"data", path, "DIR", "in memory", "The folder that keeps the state",
       "See [Keeping state](data.md).", [](It it, Options& to) { to.data = readLocalPath(it); }},
      {"snapshot", path, "FILE", "", "Start from this snapshot, and reset to it",
       "Not with `state`.",
       [](It it, Options& to) { to.snapshot = readLocalPath(it); }},
      {"seed", number, "N", "0", "Decides random choices, but never the key", "",
       [](It it, Options& to) { to.scheduler.seed = it.unsigned64(); }},
      {"strict", toggle, "", "`false`", "Fail the run if there is a notice",
       "See [Notices](../testing/notices.md).", [](It it, Options& to) { to.notices.isStrict = it.boolean(); }},
      {"allowNotice", list, "CODE", "`[]`", "A notice code that you expect", "",
       [](It it, Options& to) { to.notices.allowedCodes = readNoticeCodes(it); }},
      {"logLevel", choice, "debug|info|warning|error|off", "`info` for `serve`, else `warning`",
       "The least that is logged", "", [](It it, Options& to) { to.logLevel = it.as<LogLevel>(); }},
  });
  return table;
}

std::vector<JsonField::Key> quotaKeys(scheduler::Quota& quota) {
  using It = const JsonField&;
  return {{"dedicatedCores", [&](It it) { quota.dedicatedCores = it.integer(0); }},
          {"lowPriorityCores", [&](It it) { quota.lowPriorityCores = it.integer(0); }},
          {"pools", [&](It it) { quota.pools = it.integer(0); }},
          {"activeJobs", [&](It it) { quota.activeJobs = it.integer(0); }},
          {"familyCores", [&](It it) { quota.familyCores = readFamilyCores(it); }}};
}

std::vector<JsonField::Key> vmSizeKeys(scheduler::VmSize& size) {
  using It = const JsonField&;
  const auto readName = [&](It it) {
    size.name = it.text();
    if (!isSpeltWith(size.name, "_-")) it.expected("a name such as Standard_D2s_v3");
  };
  const auto readMemory = [&](It it) {
    size.memoryGiB = it.number();
    if (size.memoryGiB < 0) it.expected("a number that is not negative");
  };
  return {{"name", readName, /*required=*/true},
          {"family", [&](It it) { size.family = it.text(); }},
          {"cores", [&](It it) { size.cores = it.integer(1, maxCoresOfSize); }, /*required=*/true},
          {"memoryGiB", readMemory},
          {"gpus", [&](It it) { size.gpus = it.integer(0, maxCoresOfSize); }}};
}

std::string Option::flag() const {
  std::string name = "--";
  for (const char letter : key) {
    if (lower(letter) != letter) name += '-';
    name += lower(letter);
  }
  if (kind == Kind::map) name.pop_back();
  return name;
}

std::vector<std::string_view> Option::choices() const {
  std::vector<std::string_view> words;
  for (std::string_view rest = form; !rest.empty();) words.push_back(takePart(rest, "|"));
  return words;
}

}  // namespace batchite::emulator
