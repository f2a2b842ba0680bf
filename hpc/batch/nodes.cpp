#include "hpc/batch/nodes.hpp"

#include <map>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

namespace batchite::hpc {
namespace {

std::string slurmNodeState(const std::string& batchState) {
  static const std::map<std::string, std::string> states{
      {"idle", "idle"},       {"running", "alloc"},    {"creating", "idle#"},
      {"starting", "idle#"},  {"rebooting", "idle#"},  {"waitingforstarttask", "idle#"},
      {"reimaging", "idle#"}, {"leavingpool", "drng"}, {"offline", "drain"}};
  const auto state = states.find(lower(batchState));
  return state != states.end() ? state->second : "down";
}

NodeView viewNode(const Pool& pool, const Json& node) {
  const std::string state = node.value("state", "");
  const int slots = node.value("runningTaskSlotsCount", 0);
  NodeView view{.name = nodeName(pool.partition.name, node.value("id", "")),
                .state = slurmNodeState(state),
                .usedCpus = slots * pool.partition.node.cpus / pool.slotsPerNode};
  if (view.state.starts_with('d')) view.reason = state;
  // A busy node with no slot taken is running only a job's release task, so it counts as idle.
  if (view.state == "alloc" && slots < pool.slotsPerNode) view.state = slots > 0 ? "mix" : "idle";
  return view;
}

}  // namespace

std::vector<NodeView> viewNodes(BatchClient& client, const Pool& pool) {
  const Partition& partition = pool.partition;
  std::vector<NodeView> nodes;
  if (pool.exists) {
    const std::string path =
        poolPath(partition.name) + "/nodes?$select=id,state,runningTaskSlotsCount";
    for (const Json& node : client.list(path, {"PoolNotFound"}))
      nodes.push_back(viewNode(pool, node));
  }
  for (int number = static_cast<int>(nodes.size()) + 1; number <= partition.maxNodes; ++number) {
    nodes.push_back({.name = fmt::format("{}-{}", partition.name, number), .spareNumber = number});
  }
  return nodes;
}

std::string longNodeState(const std::string& state) {
  static const std::map<std::string, std::string> names{
      {"alloc", "allocated"}, {"mix", "mixed"}, {"drng", "draining"}, {"drain", "drained"}};
  return names.contains(state) ? names.at(state) : state;
}

}  // namespace batchite::hpc
