#include "emulator/nodes/commands/sandbox.hpp"

#include <filesystem>
#include <utility>

#include <boost/algorithm/string/replace.hpp>
#include <fmt/core.h>

#include "base/io/whole_file.hpp"
#include "emulator/nodes/disks/layout.hpp"
#include "emulator/platform/launch.hpp"

namespace batchite::emulator {
namespace {

/// Where a multi-instance task's `ssh` finds the other nodes.
constexpr const char* sandboxDisks = "/mnt/batch/nodes";
constexpr const char* nodeTemporaryFolder = "volatile/tmp";

/// Only inside can one tell where a path or a link leads.
constexpr const char* programCheck = R"(set -f; IFS=:
check() { [ -f "$1" ] && [ -x "$1" ] && exit; [ -e "$1" ] && found=$1; }
case $0 in */*) check "$0" ;; *) for folder in $PATH; do check "${folder:-.}/$0"; done ;; esac
[ -z "$found" ] || { echo "$found is not an executable file."; exit 1; }
echo "The program $0 does not exist in the node's sandbox."; exit 127)";

std::string trustFileInside(const std::filesystem::path& file) {
  return "/mnt/batch/trust" / file.filename();
}

void extend(CommandWords& words, const CommandWords& more) {
  words.insert(words.end(), more.begin(), more.end());
}

}  // namespace

Sandbox::Sandbox(const RunSite& site, Launch& plan)
    : site_(site),
      bubblewrap_(site.findTool("bwrap")),
      trustFiles_(site.trustFiles(plan.variables)) {
  if (bubblewrap_.empty()) {
    throw LaunchError(
        "The option isolate needs bubblewrap, but bwrap is not on the emulator's PATH.");
  }
  const auto rewrite = [&](std::string& text) {
    boost::replace_all(text, site.diskPath, azureNodeRoot);
    for (const std::string& file : trustFiles_)
      boost::replace_all(text, file, trustFileInside(file));
  };
  for (auto& [name, value] : plan.variables) rewrite(value);
  for (std::string& argument : plan.arguments) rewrite(argument);
  std::filesystem::permissions(site.makeFolder(nodeTemporaryFolder),
                               std::filesystem::perms::all | std::filesystem::perms::sticky_bit);
}

EnsembleView Sandbox::view() const {
  return {sandboxDisks, std::string(azureNodeRoot),
          commandFor({"--bind", "/", "/"},
                     fmt::format("{}/{}", sandboxDisks, site_.run.directory.disk))};
}

void Sandbox::enclose(Launch& plan) const {
  CommandWords command = commandFor(machineOptions(), site_.diskPath);
  SetUpStep check{.words = command, .complaint = "The command cannot start in the node's sandbox:"};
  extend(check.words, {"/bin/sh", "-c", programCheck, plan.arguments.front()});
  plan.steps.push_back(std::move(check));
  extend(command, plan.arguments);
  plan.program = bubblewrap_;
  plan.arguments = std::move(command);
}

/// What all the nodes of a task have in common.
CommandWords Sandbox::machineOptions() const {
  // A read-only /mnt has no room for `batch`, so it is made anew.
  CommandWords words{"--ro-bind", "/", "/", "--tmpfs", "/mnt"};
  for (const auto& entry : std::filesystem::directory_iterator("/mnt")) {
    if (entry.path() != "/mnt/batch") extend(words, {"--ro-bind-try", entry.path(), entry.path()});
  }
  extend(words, {"--tmpfs", site_.disksPath(), "--dir", std::string(azureNodeRoot)});
  for (const std::string& file : trustFiles_)
    extend(words, {"--ro-bind", file, trustFileInside(file)});
  if (site_.run.ensemble) {
    for (const scheduler::NodeAddress& node : site_.run.ensemble->nodes) {
      extend(words, {"--bind", site_.disksPath() + '/' + node.disk,
                     fmt::format("{}/{}", sandboxDisks, node.disk)});
    }
  }
  extend(words, {"--ro-bind", hostsFile(), "/etc/hosts", "--remount-ro", "/mnt"});
  return words;
}

CommandWords Sandbox::commandFor(const CommandWords& machine, const std::string& disk) const {
  // Root needs the one capability to start a neighbour's sandbox from inside this one.
  CommandWords words{bubblewrap_, "--unshare-user", "--cap-drop", "ALL"};
  if (site_.run.ensemble) extend(words, {"--cap-add", "CAP_SETFCAP"});
  extend(words, machine);
  extend(words, {"--dev", "/dev", "--proc", "/proc", "--bind", disk, std::string(azureNodeRoot),
                 "--bind", disk + '/' + nodeTemporaryFolder, "/tmp"});
  for (const std::string& folder : site_.mountedFolders())
    extend(words, {"--bind", folder, folder});
  extend(words, {"--unshare-uts", "--hostname", site_.run.node.hostName, "--chdir",
                 fmt::format("{}/{}/wd", azureNodeRoot, site_.run.directory.path), "--"});
  return words;
}

std::string Sandbox::hostsFile() const {
  const scheduler::StartProcess& run = site_.run;
  std::string file = site_.makeFolder(run.ensemble ? run.ensemble->folder : "volatile") + "/hosts";
  if (std::filesystem::is_regular_file(std::filesystem::symlink_status(file))) return file;
  std::string hosts = readIfPossible("/etc/hosts");
  for (const auto& node : run.ensemble ? run.ensemble->nodes : std::vector{run.node}) {
    hosts += fmt::format("\n{} {}", node.ip, node.hostName);
  }
  writePrivately(file, hosts + '\n');
  return file;
}

}  // namespace batchite::emulator
