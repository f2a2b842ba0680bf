#include "emulator/nodes/commands/run_site.hpp"

#include <algorithm>
#include <filesystem>

#include <fmt/core.h>
#include <unistd.h>

#include "emulator/blobs/blob_urls.hpp"
#include "emulator/nodes/disks/layout.hpp"
#include "emulator/nodes/machines/machine_folder.hpp"
#include "emulator/platform/launch.hpp"
#include "emulator/supervisor/names/guard.hpp"

namespace batchite::emulator {
namespace {

std::string givenSystem(const RunSite& site) {
  const auto& systems = site.settings.nodes.systems;
  const auto found = systems.find(site.run.nodeAgent);
  return site.kind == scheduler::NodeKind::machine && found != systems.end() ? found->second : "";
}

}  // namespace

bool RunSite::runsEntryPoint() const {
  return inContainer() && run.commandLine.find_first_not_of(" \t\r\n") == std::string::npos;
}

std::string RunSite::rootPath() const {
  return onMachine() ? std::string(azureNodeRoot) : diskPath;
}

std::string RunSite::system() const {
  const std::string image = systemImage();
  return image.empty() ? givenSystem(*this) : engineFolder() + "/system-" + shortDigest(image);
}

std::string RunSite::systemImage() const {
  const std::string given = givenSystem(*this);
  return given.starts_with(imagePrefix) ? given.substr(imagePrefix.size()) : "";
}

std::string RunSite::engineFolder() const {
  return std::filesystem::path(diskPath).replace_filename(".engine");
}

unsigned RunSite::userId() const {
  const auto users = run.nodeUsers();
  return firstNodeUser +
         static_cast<unsigned>(std::ranges::find(users, run.user.name) - users.begin());
}

std::string RunSite::engineVariable(std::string_view name) const {
  const auto found = std::ranges::find(settings.engineVariables, name, &NameValue::name);
  return found != settings.engineVariables.end() ? found->value : "";
}

std::string RunSite::makeFolder(const std::string& path) const {
  std::string folder = diskPath + '/' + path;
  if (std::filesystem::weakly_canonical(folder) != folder) {
    throw LaunchError(fmt::format("A task has put a link in the way of the node's {}.", path));
  }
  std::filesystem::create_directories(folder);
  return folder;
}

std::vector<std::string> RunSite::trustFiles() const {
  const auto authority =
      std::ranges::find(run.serviceVariables, "BATCHITE_CA_FILE", &NameValue::name);
  if (authority == run.serviceVariables.end()) return {};
  // List the files one by one, because the folder may also hold private keys.
  std::vector<std::string> files;
  const std::filesystem::path folder = std::filesystem::path(authority->value).parent_path();
  for (const auto& entry : std::filesystem::directory_iterator(folder)) {
    const std::string path = entry.path();
    const auto namesIt = [&](const NameValue& variable) {
      return variable.value.find(path) != std::string::npos;
    };
    if (entry.is_regular_file() && (entry.path().filename() == supervisor::resolverFile ||
                                    std::ranges::any_of(run.serviceVariables, namesIt))) {
      files.push_back(path);
    }
  }
  std::ranges::sort(files);
  return files;
}

std::string RunSite::findTool(const std::string& name) const {
  try {
    const std::string program = findProgram(name, {{"PATH", engineVariable("PATH")}}, "/");
    return ::access(program.c_str(), X_OK) == 0 ? program : "";
  } catch (const LaunchError&) {
    return {};
  }
}

}  // namespace batchite::emulator
