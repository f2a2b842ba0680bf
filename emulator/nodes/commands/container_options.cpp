#include "emulator/nodes/commands/container_options.hpp"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <optional>
#include <utility>

#include <fmt/format.h>

#include "emulator/nodes/commands/command_line.hpp"
#include "emulator/nodes/commands/environment.hpp"
#include "emulator/nodes/disks/layout.hpp"

namespace batchite::emulator {
namespace {

constexpr std::string_view optionsWithoutValue =
    "detach disable-content-trust env-host http-proxy init interactive no-healthcheck no-hosts "
    "oom-kill-disable privileged publish-all quiet read-only replace rm rootfs tls-verify tty "
    "use-api-socket";
constexpr std::string_view shortOptions =
    "a=attach c=cpu-shares d=detach e=env h=hostname i=interactive l=label m=memory p=publish "
    "P=publish-all q=quiet t=tty u=user v=volume w=workdir";
/// Whatever their values, these change nothing outside the container.
constexpr std::string_view harmlessOptions =
    "add-host annotation attach blkio-weight cap-drop cgroupns cpu-period cpu-quota cpu-shares "
    "cpus cpuset-cpus cpuset-mems device-read-bps device-read-iops device-write-bps "
    "device-write-iops disable-content-trust dns dns-option dns-search domainname entrypoint "
    "env-file expose gpus group-add health-cmd health-interval health-retries "
    "health-start-interval health-start-period health-timeout hostname init interactive ip ip6 "
    "label log-driver mac-address memory memory-reservation memory-swap memory-swappiness mount "
    "name network network-alias no-healthcheck oom-kill-disable oom-score-adj pids-limit platform "
    "publish publish-all pull quiet read-only restart rm shm-size stop-signal stop-timeout sysctl "
    "tmpfs tty ulimit user uts volume";
/// The engine's defaults, and those that reach only the container's own processes.
constexpr std::string_view harmlessCapabilities =
    "audit_write chown dac_override fowner fsetid ipc_lock kill net_bind_service net_raw setfcap "
    "setgid setpcap setuid sys_chroot sys_nice sys_ptrace sys_resource";
/// Without a container these can be ignored: they change nothing that the command could notice.
constexpr std::string_view needlessOptions = "init interactive label name pull quiet rm shm-size";

bool isAmong(std::string_view word, std::string_view words) {
  while (!words.empty()) {
    if (takePart(words, " ") == word) return true;
  }
  return false;
}

std::string spelling(const NameValue& option) {
  return "--" + option.name + (option.value == "true" ? "" : '=' + option.value);
}

std::string longNameOf(char letter) {
  for (std::string_view rest = shortOptions; !rest.empty();) {
    const std::string_view entry = takePart(rest, " ");
    if (entry.front() == letter) return std::string(entry.substr(2));
  }
  throw LaunchError(fmt::format("There is no option -{}.", letter));
}

NameValues namedOptions(const CommandWords& words) {
  NameValues options;
  for (auto next = words.begin(); next != words.end();) {
    std::string_view word = *next++;
    const auto add = [&](const std::string& name, std::optional<std::string_view> value) {
      if (!value && isAmong(name, optionsWithoutValue)) value = "true";
      if (!value && next == words.end()) throw LaunchError("--" + name + " needs a value.");
      options.push_back({name == "net" ? "network" : name, std::string(value ? *value : *next++)});
    };
    if (word.size() < 2 || !word.starts_with('-') || word == "--")
      throw LaunchError(fmt::format("'{}' is not an option.", word));
    if (word.starts_with("--")) {
      const bool hasValue = word.find('=') != std::string_view::npos;
      const std::string name(takePart(word, "=").substr(2));
      add(name, hasValue ? std::optional(word) : std::nullopt);
      continue;
    }
    // Such as -it, -eA=1 or -w=/data.
    for (word.remove_prefix(1); !word.empty();) {
      const std::string name = longNameOf(word.front());
      word.remove_prefix(1);
      if (word.empty() || (isAmong(name, optionsWithoutValue) && word.front() != '=')) {
        add(name, std::nullopt);
      } else {
        add(name, word.substr(word.front() == '=' ? 1 : 0));
        break;
      }
    }
  }
  return options;
}

std::string absolutePath(std::string_view path) {
  if (!path.starts_with('/')) throw LaunchError(fmt::format("'{}' is not an absolute path.", path));
  std::string normal = std::filesystem::path(path).lexically_normal();
  if (normal.size() > 1 && normal.ends_with('/')) normal.pop_back();
  return normal;
}

/// On Azure each node has its own engine, so a named volume is kept on the node and removed with
/// it.
std::string namedVolume(std::string_view name) {
  if (name.empty() || name.starts_with('.') || !isSpeltWith(name, "_.-"))
    throw LaunchError(fmt::format("'{}' is neither an absolute path nor a volume's name.", name));
  return fmt::format("{}/volatile/volumes/{}", azureNodeRoot, name);
}

/// Nothing for a volume without a source, which the engine makes and removes.
std::optional<ContainerVolume> readVolume(std::string_view text) {
  if (text.find(':') == std::string_view::npos) return std::nullopt;
  const std::string_view source = takePart(text, ":");
  ContainerVolume volume{source.starts_with('/') ? absolutePath(source) : namedVolume(source),
                         absolutePath(takePart(text, ":"))};
  while (!text.empty()) {
    const std::string_view mode = takePart(text, ",");
    volume.readOnly |= mode == "ro";
    // Labels and propagation would change this machine, and the container needs neither.
    if (!isAmong(mode,
                 "ro rw z Z nocopy cached delegated consistent shared rshared slave rslave "
                 "private rprivate"))
      throw LaunchError(fmt::format("A volume cannot have the mode '{}'.", mode));
  }
  return volume;
}

/// Nothing for a tmpfs, or a volume without a source.
std::optional<ContainerVolume> readMount(std::string_view text) {
  std::string type = "volume";
  std::string_view source;
  std::string_view target;
  bool readOnly = false;
  while (!text.empty()) {
    std::string_view value = takePart(text, ",");
    const std::string key = lower(takePart(value, "="));
    if (key == "type") {
      type = lower(value);
    } else if (isAmong(key, "source src")) {
      source = value;
    } else if (isAmong(key, "target destination dst")) {
      target = value;
    } else if (isAmong(key, "readonly ro")) {
      readOnly = !isAmong(lower(value), "false 0");
    } else if (!isAmong(key, "bind-propagation consistency tmpfs-mode tmpfs-size volume-nocopy")) {
      throw LaunchError(fmt::format("batchite does not support '{}' in --mount.", key));
    }
  }
  if (type == "bind")
    return ContainerVolume{absolutePath(source), absolutePath(target), readOnly, true};
  if (!isAmong(type, "tmpfs volume"))
    throw LaunchError(fmt::format("batchite does not support 'type={}' in --mount.", type));
  if (type == "tmpfs" || source.empty()) return std::nullopt;
  return ContainerVolume{namedVolume(source), absolutePath(target), readOnly};
}

void addOption(RunOptions& options, NameValue option) {
  const auto& [name, value] = option;
  if (name == "env") {
    // A name alone passes on the task's variable, which the container has anyway.
    const std::size_t equals = value.find('=');
    if (equals == 0) throw LaunchError("A variable has no name.");
    if (equals != std::string::npos)
      options.variables[value.substr(0, equals)] = value.substr(equals + 1);
  } else if (name == "workdir") {
    options.workingDirectory = absolutePath(value);
  } else if (auto volume = name == "volume"  ? readVolume(value)
                           : name == "mount" ? readMount(value)
                                             : std::nullopt) {
    options.volumes.push_back(std::move(*volume));
  } else if (spelling(option) != "--userns=host" && spelling(option) != "--privileged=false") {
    // Those two are Azure's defaults.
    options.others.push_back(std::move(option));
  }
}

bool staysInContainer(const NameValue& option) {
  const auto& [name, value] = option;
  if (name == "cap-add")
    return isAmong(lower(value).substr(startsWithNoCase(value, "cap_") ? 4 : 0),
                   harmlessCapabilities);
  if (name == "security-opt")
    return isAmong(value.substr(0, value.find_first_of("=:")),
                   "apparmor label no-new-privileges seccomp");
  if (name == "ipc") return isAmong(value, "none private shareable");
  if (name == "runtime") return isAmong(value, "nvidia runc");
  if (name == "log-opt") return value.starts_with("max-");
  return isAmong(name, harmlessOptions);
}

}  // namespace

bool RunOptions::has(std::string_view name) const {
  return std::ranges::find(others, name, &NameValue::name) != others.end();
}

RunOptions readRunOptions(const std::string& text, const Environment& variables) {
  try {
    if (text.find('\0') != std::string::npos) throw LaunchError("They hold a NUL character.");
    CommandWords words = splitCommandLine("create " + text);
    words.erase(words.begin());
    for (std::string& word : words) word = expandVariables(word, variables);
    RunOptions options;
    for (NameValue& option : namedOptions(words)) addOption(options, std::move(option));
    return options;
  } catch (const LaunchError& error) {
    refuseContainer(fmt::format("The containerRunOptions cannot be read. {}", error.what()));
  }
}

void keepToContainer(RunOptions& options) {
  // Tasks ask for the node's IPC to get more shared memory, which costs nothing until it is used.
  const auto sharesIpc = [](const NameValue& option) { return spelling(option) == "--ipc=host"; };
  if (std::erase_if(options.others, sharesIpc) > 0 && !options.has("shm-size"))
    options.others.push_back({"shm-size", "64g"});
  for (const NameValue& option : options.others) {
    if (!staysInContainer(option)) refuseReach("The run option " + spelling(option));
  }
}

void checkWithoutContainer(const RunOptions& options) {
  for (const NameValue& option : options.others) {
    if (isAmong(option.name, needlessOptions) ||
        (isAmong(option.name, "ipc network pid uts") && option.value == "host"))
      continue;
    refuseContainer(fmt::format(
        "The run option {} needs a container, and the option containers is host. Drop either.",
        spelling(option)));
  }
}

void refuseContainer(const std::string& reason) {
  throw LaunchError(reason, scheduler::LaunchFault::invalidContainer);
}

void refuseMissing(const ContainerVolume& volume) {
  refuseContainer(fmt::format("The bind source path {} does not exist.", volume.source));
}

void refuseReach(const std::string& what) {
  refuseContainer(fmt::format(
      "{} is refused, since it may let the task change this machine. With `--nodes host`, a "
      "container can do whatever you can.",
      what));
}

}  // namespace batchite::emulator
