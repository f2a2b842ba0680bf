#include "emulator/nodes/commands/container.hpp"

#include <algorithm>
#include <cstddef>
#include <ctime>
#include <filesystem>
#include <string>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/io/whole_file.hpp"
#include "base/words.hpp"
#include "emulator/nodes/commands/container_binds.hpp"
#include "emulator/nodes/commands/container_options.hpp"
#include "emulator/nodes/commands/name_guards.hpp"
#include "emulator/nodes/disks/layout.hpp"
#include "emulator/nodes/machines/machine_folder.hpp"

namespace batchite::emulator {
namespace {

/// Where a container has the files that make clients trust the emulator.
constexpr const char* trustFolderInside = "/.batchite";

void extend(CommandWords& words, const CommandWords& more) {
  words.insert(words.end(), more.begin(), more.end());
}

std::string shellLine(CommandWords words) {
  for (std::string& word : words) word = quotedForShell(word);
  return fmt::format("{}", fmt::join(words, " "));
}

/// Unlike `--volume`, this never makes its source.
std::string mountOption(const std::string& target, const ContainerBinds::Bind& bind) {
  const auto field = [](const std::string& text) {
    std::string quoted = "\"";
    for (const char letter : text) quoted.append(letter == '"' ? 2 : 1, letter);
    return text.find_first_of("\",") == std::string::npos ? text : quoted + '"';
  };
  return fmt::format("--mount=type=bind,{},{}{}", field("source=" + bind.source),
                     field("target=" + target), bind.readOnly ? ",readonly" : "");
}

/// From the node's root. Empty for the preparation task of a job that has none.
std::string folderOf(const std::string& source, const scheduler::StartProcess& run) {
  if (source == "Task") return run.directory.path;
  if (source == "JobPrep") return run.preparationPath;
  return source == "VfsMounts" ? "fsmounts" : lower(source);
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
      words.push_back("--env=" + setting);
    }
  }
  return file;
}

/// Podman's options for a user namespace in which root and that id have changed places.
CommandWords swappedWithRoot(const char* option, unsigned id) {
  constexpr unsigned idCount = 65'536;
  return {fmt::format("{}=0:{}:1", option, id), fmt::format("{}=1:1:{}", option, id - 1),
          fmt::format("{}={}:0:1", option, id),
          fmt::format("{0}={1}:{1}:{2}", option, id + 1, idCount - id - 1)};
}

/// One run's container.
class Container {
 public:
  Container(const RunSite& site, const ContainerImage& image, const Environment& variables)
      : site_(site),
        settings_(*site.run.container),
        engine_(image.engine),
        options_(readRunOptions(settings_.runOptions, variables)),
        binds_(site),
        variables_(variables) {
    if (site.guardsThisMachine()) keepToContainer(options_);
    bindNodeFolders();
    keepImageVariables(image);
    for (const ContainerVolume& volume : options_.volumes) binds_.add(volume);
  }

  void describe(Launch& plan) {
    const std::string name = newContainerName();
    CommandWords words{engine_.program, "create"};
    extend(words, userOptions(plan.steps));
    // The emulator listens on loopback.
    if (!options_.has("network")) words.emplace_back("--network=host");
    for (const auto& [target, bind] : binds_.all()) words.push_back(mountOption(target, bind));
    extend(words, passTrust());
    extend(words, guardingOptions(site_));
    extend(words, workingDirectoryOptions());
    words.emplace_back("--env-file=/dev/stdin");
    std::string input = passVariables(variables_, words);
    for (const auto& [variable, value] : options_.variables)
      words.push_back(fmt::format("--env={}={}", variable, value));
    for (const auto& [option, value] : options_.others) {
      const bool isOnNode = option == "env-file" && value.starts_with('/');
      words.push_back(
          fmt::format("--{}={}", option, isOnNode ? binds_.locate(value).source : value));
    }
    // This comes after the task's options, to override their `--name`: all nodes share one engine.
    extend(words, {"--name", name, settings_.image});
    extend(words, plan.arguments);
    plan.steps.push_back({std::move(words), std::move(input),
                          scheduler::LaunchFault::invalidContainer,
                          "The container cannot be created:"});
    plan.program = engine_.program;
    plan.arguments = {engine_.program, "start", "--attach", name};
    plan.cleanUp = cleanUp(name);
    plan.variables = engineEnvironment(site_);
  }

 private:
  void bindNodeFolders() {
    const std::string root(azureNodeRoot);
    if (!settings_.mounts) return binds_.add({root, root});
    for (const auto& [source, readOnly] : *settings_.mounts) {
      const std::string path = root + '/' + folderOf(source, site_.run);
      if (!path.ends_with('/')) binds_.add({path, path, readOnly});
    }
  }

  /// Drops the node's `PATH` and the folders that are not mounted, unless the task set them itself.
  void keepImageVariables(const ContainerImage& image) {
    const NameValues& own = site_.run.userVariables;
    const auto isOwn = [&](const std::string& name) {
      return std::ranges::find(own, name, &NameValue::name) != own.end();
    };
    std::erase_if(variables_, [&](const auto& variable) {
      const auto& [name, value] = variable;
      return (name == "PATH" || (liesIn(value, azureNodeRoot) && !binds_.shows(value))) &&
             !isOwn(name);
    });
    const auto java = variables_.find("JAVA_TOOL_OPTIONS");
    if (java != variables_.end() && !isOwn(java->first) && !image.javaOptions.empty())
      java->second.insert(0, image.javaOptions + ' ');
  }

  /// Mounts copies that any user can read, and points the variables at them.
  CommandWords passTrust() {
    const std::filesystem::path copies = site_.engineFolder() + "/trust";
    const std::vector<std::string> files = site_.trustFiles();
    if (files.empty()) return {};
    std::filesystem::create_directories(copies);
    std::filesystem::permissions(copies, std::filesystem::perms(folderPermissions));
    for (const std::filesystem::path file : files) {
      const std::string content = readSmallFile(file);
      if (readIfPossible(copies / file.filename()) != content)
        writePrivately(copies / file.filename(), content);
      std::filesystem::permissions(copies / file.filename(),
                                   std::filesystem::perms(filePermissions));
      for (auto& [name, value] : variables_) {
        if (const std::size_t at = value.find(file); at != std::string::npos)
          value.replace(at, file.parent_path().string().size(), trustFolderInside);
      }
    }
    return {mountOption(trustFolderInside, {copies, true})};
  }

  CommandWords workingDirectoryOptions() const {
    if (!options_.workingDirectory.empty()) return {"--workdir=" + options_.workingDirectory};
    if (settings_.imageWorkingDirectory) return {};
    const std::string path = fmt::format("{}/{}/wd", azureNodeRoot, site_.run.directory.path);
    if (!binds_.shows(path))
      refuseContainer(
          "Without the bind mount Task, workingDirectory must be containerImageDefault.");
    return {"--workdir=" + path};
  }

  /// The emulator's user owns all the node's files, so the task's user must map to that user
  /// outside the container.
  CommandWords userOptions(std::vector<SetUpStep>& steps) const {
    if (site_.run.user.admin) {
      return engine_.isPodman ? CommandWords{"--user=0:0", "--userns=host"}
                              : CommandWords{"--user=0:0"};
    }
    const std::string ourselves = fmt::format("--user={}:{}", ::geteuid(), ::getegid());
    if (::geteuid() != 0 && !engine_.isRootless) return {ourselves};
    if (::geteuid() != 0 && engine_.isPodman) return {ourselves, "--userns=keep-id"};
    const unsigned user = site_.userId();
    if (engine_.isPodman) {
      CommandWords words{fmt::format("--user={}:{}", user, nodeGroup)};
      extend(words, swappedWithRoot("--uidmap", user));
      extend(words, swappedWithRoot("--gidmap", nodeGroup));
      return words;
    }
    // Docker shows our files as root's and cannot map owners, so the task gets access through
    // root's group.
    CommandWords opening{"/bin/sh",
                         "-c",
                         R"(PATH=/usr/bin:/bin; chmod -fR g+rwX "$@"; true)",
                         "sh",
                         site_.makeFolder(site_.run.directory.path),
                         site_.makeFolder("shared")};
    for (const std::string& folder : writtenFolders()) {
      if (folder != site_.diskPath && liesIn(folder, disksFolder())) opening.push_back(folder);
    }
    steps.push_back({std::move(opening)});
    return {fmt::format("--user={}:0", user)};
  }

  /// Removes the container, and gives the emulator's user the files that it left under another
  /// owner.
  CommandWords cleanUp(const std::string& name) const {
    const bool isOurselves =
        !site_.run.user.admin && !options_.has("user") && (engine_.isPodman || !engine_.isRootless);
    const CommandWords folders = writtenFolders();
    if (::geteuid() == 0 || isOurselves || folders.empty()) return engine_.removal(name);

    CommandWords chown{engine_.program, "unshare", "chown"};
    if (!engine_.isPodman || !engine_.isRootless) {
      chown = {engine_.program,  "run",        "--rm",
               "--network=none", "--user=0:0", "--entrypoint=chown"};
      for (const std::string& folder : folders) chown.push_back(mountOption(folder, {folder}));
      chown.push_back(settings_.image);
    }
    extend(chown,
           {"-hR", engine_.isRootless ? "0:0" : fmt::format("{}:{}", ::geteuid(), ::getegid())});
    return {"/bin/sh", "-c",
            fmt::format("{}; PATH=$PATH:/usr/bin:/bin; "
                        "find {} ! -uid {} -newerct @{} -prune -print0 | xargs -0r {}",
                        shellLine(engine_.removal(name)), shellLine(folders), ::geteuid(),
                        std::time(nullptr) - 1, shellLine(chown))};
  }

  /// The user's own folders that the container may write.
  CommandWords writtenFolders() const {
    CommandWords folders;
    for (const auto& [target, bind] : binds_.all()) {
      struct stat status{};
      if (!bind.readOnly && ::stat(bind.source.c_str(), &status) == 0 &&
          status.st_uid == ::geteuid() && std::ranges::count(folders, bind.source) == 0)
        folders.push_back(bind.source);
    }
    return folders;
  }

  std::string disksFolder() const { return std::filesystem::path(site_.diskPath).parent_path(); }

  const RunSite& site_;
  const scheduler::ContainerSettings& settings_;
  const ContainerEngine& engine_;
  RunOptions options_;
  ContainerBinds binds_;
  Environment variables_;
};

/// Whether a command that has no machine of its own sees the volume anyway.
bool isInPlace(const ContainerVolume& volume, const Launch& plan) {
  if (volume.source != volume.target) return false;
  if (!volume.readOnly) return true;
  return plan.confinedTo && std::ranges::none_of(*plan.confinedTo, [&](const std::string& folder) {
           return !folder.empty() &&
                  (liesIn(volume.source, folder) || liesIn(folder, volume.source));
         });
}

}  // namespace

void runInContainer(const RunSite& site, const ContainerImage& image, Launch& plan) {
  Container(site, image, plan.variables).describe(plan);
}

std::vector<MountPlan::Shown> runWithoutContainer(const RunSite& site, const FileView& files,
                                                  Launch& plan) {
  const RunOptions options = readRunOptions(site.run.container->runOptions, plan.variables);
  checkWithoutContainer(options);
  for (const auto& [name, value] : options.variables) plan.variables[name] = value;
  if (!options.workingDirectory.empty() || !options.volumes.empty()) {
    // The folder and the program may be in a volume, which only the command sees.
    plan.arguments.insert(plan.arguments.begin(),
                          {"/bin/sh", "-c", R"(command -p mkdir -p "$0" && cd "$0" && exec "$@")",
                           options.workingDirectory.empty() ? "." : options.workingDirectory});
  }
  std::vector<MountPlan::Shown> shown;
  for (const ContainerVolume& volume : options.volumes) {
    if (volume.mustExist && !files.modeOf(volume.source)) refuseMissing(volume);
    if (site.kind == scheduler::NodeKind::machine) {
      shown.push_back({volume.source, volume.target, volume.readOnly});
    } else if (!isInPlace(volume, plan)) {
      refuseContainer(fmt::format(
          "The volume at {} needs a container or a machine node. `batchite doctor` says what "
          "this machine allows.",
          volume.target));
    }
  }
  if (!options.workingDirectory.empty()) shown.push_back({"", options.workingDirectory});
  return shown;
}

}  // namespace batchite::emulator
