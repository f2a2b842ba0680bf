#include "emulator/nodes/run_notices.hpp"

#include <string>
#include <utility>

#include <fmt/format.h>

#include "scheduler/notices.hpp"

namespace batchite::emulator {

std::vector<Notice> noticesOfRun(const scheduler::StartProcess& run, scheduler::NodeKind kind,
                                 const ProcessHostSettings& settings) {
  std::vector<Notice> found;
  const auto add = [&](const NoticeKind& about, std::string message) {
    found.push_back({about, "pool " + run.poolId, std::move(message)});
  };
  if (kind == scheduler::NodeKind::confined && !settings.nodes.kind) {
    add(notices::confinedNodes,
        "This machine does not allow machine nodes, so tasks share its users, host name and "
        "system, and admin is not root.");
  }
  if (!settings.nodes.systems.empty() && !settings.nodes.systems.contains(run.nodeAgent)) {
    add(notices::hostSystemUsed,
        fmt::format("Nodes with the agent {} have this machine's system.", run.nodeAgent));
  }
  if (run.container && settings.containersOnHost) {
    add(notices::containerSkipped, "Container tasks ran without their images.");
  }
  if (run.ensemble && run.ensemble->nodes.size() > 1 && !run.container) {
    add(notices::sshProvided,
        "Unlike on Azure, ssh between the nodes of a multi-instance task needs no keys, and passes "
        "on the task's variables.");
  }
  return found;
}

}  // namespace batchite::emulator
