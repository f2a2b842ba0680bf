#include "emulator/nodes/commands/remote_shell.hpp"

#include <filesystem>

#include <fmt/core.h>
#include <unistd.h>

#include "base/io/whole_file.hpp"
#include "base/words.hpp"

namespace batchite::emulator {
namespace {

constexpr std::string_view sshScript = R"(#!/bin/sh
# Stands in for ssh between the nodes of a multi-instance task.
with_values=:B:b:c:D:E:e:F:I:i:J:L:l:m:O:o:P:p:Q:R:S:W:w:
enter() {{
  while getopts $with_values option; do :; done
  shift $((OPTIND - 1))
  host=${{1#*@}}
  case $host in
{hosts}    *) return ;;
  esac
  shift
  OPTIND=1
  while getopts $with_values option; do :; done
  shift $((OPTIND - 1))
  [ -f "$entry" ] && exec /usr/bin/env -i /bin/sh "$entry" "${{*:-/bin/sh}}"
  echo "ssh: $host has not started this task's coordination command" >&2
  exit 255
}}
enter "$@"
[ -n {ssh} ] && exec {ssh} "$@"
echo "ssh: $host is not a node of this task, and no ssh is installed" >&2
exit 255
)";

bool isShellName(const std::string& name) {
  return isSpeltWith(name, "_") && (name.front() < '0' || name.front() > '9');
}

std::string sshFor(const RunSite& site, const EnsembleView& view) {
  const scheduler::Ensemble& ensemble = *site.run.ensemble;
  std::string hosts;
  for (const scheduler::NodeAddress& node : ensemble.nodes) {
    const std::string entry = fmt::format("{}/{}/{}/enter", view.disks, node.disk, ensemble.folder);
    hosts +=
        fmt::format("    {} | {}) entry={} ;;\n", node.ip, node.hostName, quotedForShell(entry));
  }
  return fmt::format(sshScript, fmt::arg("hosts", hosts),
                     fmt::arg("ssh", quotedForShell(site.findTool("ssh"))));
}

/// A script that runs its one argument on this node.
std::string entryFor(const RunSite& site, const EnsembleView& view, Environment variables) {
  // `mpirun` would pass its own on, so only the ranks get these.
  const std::string own = fmt::format("{}/{}/tmp", view.root, site.run.ensemble->folder);
  variables.try_emplace("OMPI_MCA_btl_vader_backing_directory", own);
  variables.try_emplace("OMPI_MCA_osc_rdma_backing_directory", own);
  variables.try_emplace("OMPI_MCA_osc_sm_backing_directory", own);

  std::string script;
  for (const auto& [name, value] : variables) {
    if (isShellName(name)) script += fmt::format("export {}={}\n", name, quotedForShell(value));
  }
  if (view.entry.empty()) {
    script +=
        fmt::format("cd {} && ", quotedForShell(view.root + '/' + site.run.directory.path + "/wd"));
  }
  script += "exec";
  for (const std::string& word : view.entry) script += ' ' + quotedForShell(word);
  return script + " /bin/sh -c \"$1\"\n";
}

/// `mpirun` passes these on to every node.
void addOpenMpiDefaults(const RunSite& site, Environment& variables) {
  // Every node would pin its first rank to the same core, and spin there.
  variables.try_emplace("OMPI_MCA_hwloc_base_binding_policy", "none");
  variables.try_emplace("OMPI_MCA_mpi_yield_when_idle", "1");
  for (const std::string layer : {"btl", "oob"}) {
    // It refuses a list of interfaces to use beside one to avoid.
    const std::string avoided = layer + "_tcp_if_exclude";
    if (site.run.commandLine.find(avoided) == std::string::npos &&
        !variables.contains("OMPI_MCA_" + avoided)) {
      variables.try_emplace("OMPI_MCA_" + layer + "_tcp_if_include", "lo");
    }
  }
  // On Azure such a task is not root.
  if (::geteuid() == 0 && variables["AZ_BATCH_TASK_USER_IDENTITY"].ends_with("NonAdmin")) {
    variables.try_emplace("OMPI_ALLOW_RUN_AS_ROOT", "1");
    variables.try_emplace("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
  }
}

}  // namespace

void addRemoteShell(const RunSite& site, const EnsembleView& view, Environment& variables) {
  const std::string& folder = site.run.ensemble->folder;
  std::string& path = variables.try_emplace("PATH", "/usr/bin:/bin").first->second;
  path = fmt::format("{}/{}/bin:{}", view.root, folder, path);
  // Open MPI names its files for the host, which the nodes may share.
  variables.try_emplace("TMPDIR", fmt::format("{}/{}/tmp", view.root, folder));

  const std::filesystem::path ssh = site.makeFolder(folder + "/bin") + "/ssh";
  writePrivately(ssh, sshFor(site, view));
  std::filesystem::permissions(ssh, std::filesystem::perms::owner_all);
  const std::filesystem::path temporary = site.makeFolder(folder + "/tmp");
  writePrivately(temporary.parent_path() / "enter", entryFor(site, view, variables));
  addOpenMpiDefaults(site, variables);
}

}  // namespace batchite::emulator
