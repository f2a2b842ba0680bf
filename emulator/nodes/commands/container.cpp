#include "emulator/nodes/commands/container.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <utility>

#include <fmt/core.h>
#include <unistd.h>

#include "base/crypto.hpp"
#include "emulator/nodes/commands/command_line.hpp"
#include "emulator/nodes/commands/environment.hpp"
#include "emulator/nodes/disks/layout.hpp"
#include "emulator/platform/launch.hpp"

namespace batchite::emulator {
namespace {

using scheduler::LaunchFault;

constexpr const char* pullIfMissing =
    R"("$0" image inspect "$1" >/dev/null 2>&1 || exec "$0" pull --quiet "$1")";
constexpr const char* withoutEngine =
    "Set the option containers to host to run the command without its image.";

/// Folders, each with whether it is read-only.
using Volumes = std::map<std::string, bool>;

std::string findEngine(const RunSite& site) {
  const std::string& chosen = site.settings.containerEngine;
  std::string engine = site.findTool(chosen.empty() ? "docker" : chosen);
  if (engine.empty() && chosen.empty()) engine = site.findTool("podman");
  if (!engine.empty()) return engine;
  throw LaunchError(fmt::format("The task needs a container engine, but {} is not installed. {}",
                                chosen.empty() ? "docker or podman" : chosen, withoutEngine),
                    LaunchFault::invalidContainer);
}

/// From the node's root. Empty for the preparation task of a job that has none.
std::string folderOf(const std::string& source, const scheduler::StartProcess& run) {
  if (source == "Task") return run.directory.path;
  if (source == "JobPrep") return run.preparationPath;
  return source == "VfsMounts" ? "fsmounts" : lower(source);
}

Volumes volumesFor(const RunSite& site) {
  const auto& mounts = site.run.container->mounts;
  Volumes volumes;
  const auto add = [&](const std::string& folder, bool readOnly) {
    volumes[folder] = readOnly;
    if (!liesIn(site.diskPath + "/fsmounts", folder)) return;
    for (const std::string& target : site.mountedFolders()) volumes[target] = readOnly;
  };
  if (!mounts) {
    add(site.diskPath, false);
    return volumes;
  }
  for (const auto& [source, readOnly] : *mounts) {
    const std::string folder = folderOf(source, site.run);
    // The engine would make a missing one, as root.
    if (!folder.empty()) add(site.makeFolder(folder), readOnly);
  }
  return volumes;
}

bool isMounted(const std::string& path, const Volumes& volumes) {
  return std::ranges::any_of(volumes,
                             [&](const auto& volume) { return liesIn(path, volume.first); });
}

/// The task's, less this machine's `PATH` and the folders that are not mounted.
Environment variablesInside(const RunSite& site, Environment variables, const Volumes& volumes) {
  const NameValues& own = site.run.userVariables;
  std::erase_if(variables, [&](const auto& variable) {
    const auto& [name, value] = variable;
    return (name == "PATH" || (liesIn(value, site.diskPath) && !isMounted(value, volumes))) &&
           std::ranges::find(own, name, &NameValue::name) == own.end();
  });
  return variables;
}

/// Returns a file of variables, which keeps them out of the process list. Those that such a file
/// cannot hold are added to `words`.
std::string passVariables(const Environment& variables, CommandWords& words) {
  constexpr std::size_t longestLine = 60'000;
  std::string file;
  for (const auto& [name, value] : variables) {
    std::string setting = fmt::format("{}={}", name, value);
    if (isSpeltWith(name, "_") && setting.size() <= longestLine &&
        value.find_first_of("\r\n") == std::string::npos) {
      file.append(setting).push_back('\n');
    } else {
      words.insert(words.end(), {"--env", std::move(setting)});
    }
  }
  return file;
}

CommandWords runOptionsOf(const scheduler::ContainerSettings& container,
                          const Environment& variables) {
  try {
    if (container.runOptions.find('\0') != std::string::npos)
      throw LaunchError("They hold a NUL character.");
    CommandWords words = splitCommandLine("create " + container.runOptions);
    words.erase(words.begin());
    for (std::string& word : words) word = expandVariables(word, variables);
    return words;
  } catch (const LaunchError& error) {
    throw LaunchError(fmt::format("The containerRunOptions cannot be read. {}", error.what()),
                      LaunchFault::invalidContainer);
  }
}

bool choosesNetwork(const std::string& option) {
  const std::string_view name = std::string_view(option).substr(0, option.find('='));
  return name == "--net" || name == "--network";
}

SetUpStep creation(const RunSite& site, const Launch& plan, const std::string& engine,
                   const std::string& name) {
  const scheduler::ContainerSettings& container = *site.run.container;
  const CommandWords options = runOptionsOf(container, plan.variables);
  Volumes volumes = volumesFor(site);
  const Environment variables = variablesInside(site, plan.variables, volumes);
  for (const std::string& file : site.trustFiles()) volumes[file] = true;

  CommandWords words{engine, "create", "--user", fmt::format("{}:{}", ::geteuid(), ::getegid())};
  if (engine.ends_with("/podman") && ::geteuid() != 0)
    words.insert(words.end(), {"--userns", "keep-id"});
  // The emulator listens on loopback.
  if (std::ranges::none_of(options, choosesNetwork))
    words.insert(words.end(), {"--network", "host"});
  for (const auto& [path, readOnly] : volumes) {
    if (path.find(':') != std::string::npos) {
      throw LaunchError(fmt::format("The engine cannot mount {}, whose path holds a colon.", path));
    }
    words.insert(words.end(), {"--volume", fmt::format("{0}:{0}{1}", path, readOnly ? ":ro" : "")});
  }
  if (!container.imageWorkingDirectory) {
    if (!isMounted(plan.workingDirectory, volumes)) {
      throw LaunchError(
          "Without the bind mount Task, workingDirectory must be containerImageDefault.",
          LaunchFault::invalidContainer);
    }
    words.insert(words.end(), {"--workdir", plan.workingDirectory});
  }
  words.insert(words.end(), {"--env-file", "/dev/stdin"});
  std::string input = passVariables(variables, words);
  words.insert(words.end(), options.begin(), options.end());
  // After the options, to beat a name of theirs: all the nodes share one engine.
  words.insert(words.end(), {"--name", name, container.image});
  words.insert(words.end(), plan.arguments.begin(), plan.arguments.end());
  return {std::move(words), std::move(input), LaunchFault::invalidContainer,
          "The container cannot be created:"};
}

}  // namespace

void runInContainer(const RunSite& site, Launch& plan) {
  const std::string& image = site.run.container->image;
  if (!isSpeltWith(image, "._-/:@[]") || image.starts_with('-')) {
    throw LaunchError("The imageName is not the name of an image.", LaunchFault::invalidImage);
  }
  const std::string engine = findEngine(site);
  const std::string name = "batchite-" + encodeHex(randomBytes(8));
  plan.steps = {{{engine, "ps", "--quiet", "--filter", "name=" + name},
                 "",
                 LaunchFault::invalidContainer,
                 fmt::format("No container engine answers. {} {} says:", withoutEngine, engine)},
                {{"/bin/sh", "-c", pullIfMissing, engine, image},
                 "",
                 LaunchFault::invalidImage,
                 fmt::format("The image {} cannot be pulled:", image)},
                creation(site, plan, engine, name)};
  plan.cleanUp = {engine, "rm", "--force", "--volumes", name};
  // Podman would first ask the container to stop, and wait ten seconds.
  if (engine.ends_with("/podman")) plan.cleanUp.insert(plan.cleanUp.end() - 1, {"--time", "0"});
  plan.program = engine;
  plan.arguments = {engine, "start", "--attach", name};
  plan.variables.clear();
  for (const auto& [variable, value] : site.settings.engineVariables)
    plan.variables[variable] = value;
}

NameValues containerEngineVariables() {
  static constexpr std::array prefixes{
      "PATH=",          "HOME=",       "USER=",        "TMPDIR=",   "XDG_",
      "DOCKER_",        "CONTAINER",   "PODMAN_",      "REGISTRY_", "DBUS_",
      "SSH_AUTH_SOCK=", "HTTP_PROXY=", "HTTPS_PROXY=", "NO_PROXY="};
  NameValues variables;
  for (char** entry = environ; entry != nullptr && *entry != nullptr; ++entry) {
    std::string_view value = *entry;
    if (std::ranges::any_of(prefixes,
                            [&](const char* prefix) { return startsWithNoCase(value, prefix); })) {
      const std::string_view name = takePart(value, "=");
      variables.push_back({std::string(name), std::string(value)});
    }
  }
  return variables;
}

}  // namespace batchite::emulator
