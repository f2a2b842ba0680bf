#include "emulator/nodes/commands/remote_shell.hpp"

#include <filesystem>
#include <string>
#include <string_view>

#include <fmt/format.h>
#include <unistd.h>

#include "base/crypto.hpp"
#include "base/io/whole_file.hpp"
#include "base/words.hpp"
#include "emulator/supervisor/image.hpp"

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
  exec {client} "$socket" {prelude}"${{*:-/bin/sh}}"
}}
enter "$@"
[ -n {ssh} ] && exec {ssh} "$@"
echo "ssh: $host is not a node of this task, and no ssh is installed" >&2
exit 255
)";

/// Gives each node its own folder for Open MPI's shared memory, when nodes share `/dev/shm`. These
/// are set on the remote node, because `mpirun` would pass on the primary's values.
constexpr std::string_view ownSharedMemory =
    "for part in btl_vader osc_rdma osc_sm; do export "
    "OMPI_MCA_${part}_backing_directory=\"$TMPDIR\"; done; ";

/// The name includes a hash of the disks' path, so that it is unique to this emulator.
std::string socketOf(const RunSite& site, const scheduler::NodeAddress& node) {
  const std::string disk = std::filesystem::path(site.diskPath).replace_filename(node.disk);
  return "batchite-" + encodeHex(sha256(disk + '/' + site.run.ensemble->folder));
}

std::string sshFor(const RunSite& site, const std::string& client) {
  std::string hosts;
  for (const scheduler::NodeAddress& node : site.run.ensemble->nodes) {
    hosts +=
        fmt::format("    {} | {}) socket={} ;;\n", node.ip, node.hostName, socketOf(site, node));
  }
  const bool sharesMemory = site.kind != scheduler::NodeKind::machine;
  return fmt::format(sshScript, fmt::arg("hosts", hosts),
                     fmt::arg("client", quotedForShell(client)),
                     fmt::arg("prelude", quotedForShell(sharesMemory ? ownSharedMemory : "")),
                     fmt::arg("ssh", quotedForShell(site.findTool("ssh"))));
}

void writeProgram(const std::string& path, std::string_view content) {
  writePrivately(path, content);
  std::filesystem::permissions(path, std::filesystem::perms::owner_all);
}

/// `mpirun` passes these on to every node.
void addOpenMpiDefaults(const RunSite& site, Environment& variables) {
  // Every node would pin its first rank to the same core, and spin there.
  variables.try_emplace("OMPI_MCA_hwloc_base_binding_policy", "none");
  variables.try_emplace("OMPI_MCA_mpi_yield_when_idle", "1");
  for (const std::string layer : {"btl", "oob"}) {
    // Open MPI refuses a list of interfaces to use together with a list to avoid.
    const std::string avoided = layer + "_tcp_if_exclude";
    if (site.run.commandLine.find(avoided) == std::string::npos &&
        !variables.contains("OMPI_MCA_" + avoided)) {
      variables.try_emplace("OMPI_MCA_" + layer + "_tcp_if_include", "lo");
    }
  }
  // Open MPI refuses to run as root. Allow it, since on Azure this task would not be root.
  if (::geteuid() == 0 && site.kind != scheduler::NodeKind::machine && !site.run.user.admin) {
    variables.try_emplace("OMPI_ALLOW_RUN_AS_ROOT", "1");
    variables.try_emplace("OMPI_ALLOW_RUN_AS_ROOT_CONFIRM", "1");
  }
}

}  // namespace

void addRemoteShell(const RunSite& site, Launch& launch) {
  const std::string& folder = site.run.ensemble->folder;
  const std::string inside = site.rootPath() + '/' + folder;
  Environment& variables = launch.variables;
  variables["PATH"].insert(0, inside + "/bin:");
  // Open MPI names its files for the host, which the nodes may share.
  if (site.kind != scheduler::NodeKind::machine) {
    variables.try_emplace("TMPDIR", site.makeFolder(folder + "/tmp"));
  }
  addOpenMpiDefaults(site, variables);
  if (site.run.kind != scheduler::RunKind::coordination) return;

  const std::string tools = site.makeFolder(folder + "/bin");
  writeProgram(tools + "/ssh", sshFor(site, inside + "/bin/task-ssh"));
  writeProgram(tools + "/task-ssh", supervisor::image());
  launch.shellSocket = socketOf(site, site.run.node);
}

}  // namespace batchite::emulator
