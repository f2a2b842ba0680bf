#include <algorithm>
#include <array>
#include <map>
#include <set>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "hpc/batch/catch_up.hpp"
#include "hpc/batch/nodes.hpp"
#include "hpc/commands/commands.hpp"
#include "hpc/commands/table.hpp"
#include "hpc/refusal.hpp"

namespace batchite::hpc {
namespace {

// clang-format off
constexpr auto nodeFields = std::to_array<Field>({
    {'a', "Available", "AVAIL"},           {'A', "NodeAI", "NODES(A/I)"},
    {'b', "features_act", "ACTIVE_FEATURES"}, {'c', "CPUs", "CPUS"},
    {'C', "CPUsState", "CPUS(A/I/O/T)"},   {'d', "Disk", "TMP_DISK"},
    {'D', "Nodes", "NODES"},               {'e', "FreeMem", "FREE_MEM"},
    {'E', "Reason", "REASON"},             {'f', "Features", "AVAIL_FEATURES"},
    {'F', "NodeAIOT", "NODES(A/I/O/T)"},   {'g', "Groups", "GROUPS"},
    {'G', "Gres", "GRES"},                 {'h', "OverSubscribe", "OVERSUBSCRIBE"},
    {'l', "Time", "TIMELIMIT"},            {'L', "DefaultTime", "DEFAULTTIME"},
    {'m', "Memory", "MEMORY"},             {'n', "NodeHost", "HOSTNAMES"},
    {'N', "NodeList", "NODELIST"},         {'O', "CPUsLoad", "CPU_LOAD"},
    {'P', "Partition", "PARTITION"},       {'r', "Root", "ROOT"},
    {'R', "PartitionName", "PARTITION"},   {'s', "Size", "JOB_SIZE"},
    {'t', "StateCompact", "STATE"},        {'T', "StateLong", "STATE"},
    {'w', "Weight", "WEIGHT"},             {'z', "SocketCoreThread", "S:C:T"},
});
// clang-format on

/// What is the same for all the nodes on one line.
Row sharedCells(const Partition& partition, const NodeView& node) {
  const Hardware& has = partition.node;
  return {{"Available", partition.state == "INACTIVE" ? "inact" : lower(partition.state)},
          {"CPUs", std::to_string(has.cpus)},
          {"Disk", "0"},
          {"Reason", node.reason},
          {"Features", partition.vmSize},
          {"features_act", partition.vmSize},
          {"Groups", "all"},
          {"Gres", has.gpus > 0 ? fmt::format("gpu:{}", has.gpus) : "(null)"},
          {"OverSubscribe", "NO"},
          {"Time", partition.maxMinutes == noTimeLimit
                       ? "infinite"
                       : formatTimeLimit(partition.maxMinutes, formatShortSpan)},
          {"DefaultTime", partition.defaultMinutes == noTimeLimit
                              ? "n/a"
                              : formatTimeLimit(partition.defaultMinutes, formatShortSpan)},
          {"Memory", std::to_string(has.mebibytes)},
          {"NodeHost", node.name},
          {"Partition", partition.name + (partition.isDefault ? "*" : "")},
          {"PartitionName", partition.name},
          {"Root", "no"},
          {"Size", fmt::format("1-{}", std::min(partition.maxNodes, mostNodesOfJob))},
          {"StateCompact", node.state},
          {"StateLong", longNodeState(node.state)},
          {"Weight", "1"},
          {"SocketCoreThread", fmt::format("1:{}:1", has.cpus)}};
}

/// The nodes that would print the same line.
struct NodeGroup {
  Row cells;
  Words names;
  std::map<std::string, ArraySpec> spares;  ///< By partition.
  std::array<int, 4> nodes{};               ///< Allocated, idle, other and all.
  std::array<int, 4> cpus{};

  void add(const Partition& partition, const NodeView& node) {
    if (node.spareNumber > 0) {
      spares[partition.name].indices.push_back(node.spareNumber);
    } else {
      names.push_back(node.name);
    }
    const bool usable = node.state.starts_with("idle") || node.state == "mix";
    ++nodes.at(node.usedCpus > 0 ? 0 : usable ? 1 : 2);
    ++nodes.back();
    cpus.front() += node.usedCpus;
    cpus.at(usable ? 1 : 2) += partition.node.cpus - node.usedCpus;
    cpus.back() += partition.node.cpus;
  }

  [[nodiscard]] Row row() const {
    Words list = names;
    for (const auto& [partition, numbers] : spares) {
      const std::string range = formatArraySpec(numbers);
      list.push_back(
          fmt::format("{}-{}", partition, numbers.indices.size() > 1 ? '[' + range + ']' : range));
    }
    Row all = cells;
    all.insert({{"NodeList", joined(list, ",")},
                {"Nodes", std::to_string(nodes.back())},
                {"NodeAI", fmt::format("{}/{}", nodes[0], nodes[1])},
                {"NodeAIOT", fmt::format("{}", fmt::join(nodes, "/"))},
                {"CPUsState", fmt::format("{}", fmt::join(cpus, "/"))}});
    return all;
  }
};

std::string usualNodeFormat(const Arguments& arguments) {
  const bool inFull = arguments.has("long");
  if (arguments.has("summarize")) return "%#P %.5a %.10l %.16F %N";
  if (arguments.has("Node")) {
    return inFull ? "%#N %.6D %#P %.11T %.4c %.8z %.6m %.8d %.6w %.8f %20E" : "%#N %.6D %#P %6t";
  }
  if (inFull) return "%#P %.5a %.10l %.10s %.4r %.8h %.10g %.6D %.11T %N";
  return variable("SINFO_FORMAT").value_or("%#P %.5a %.10l %.6D %.6t %N");
}

/// The options that choose partitions and nodes.
class NodeFilter {
 public:
  explicit NodeFilter(const Arguments& arguments)
      : partitions_(split(arguments.find("partition").value_or(""), ",")),
        states_(split(lower(arguments.find("states").value_or("")), ",")) {
    const std::string list = arguments.find("nodes").value_or("");
    const auto hosts = expandHostList(list);
    if (!hosts) throw Refusal(fmt::format("'{}' invalid entry for --nodes", list));
    hosts_.insert(hosts->begin(), hosts->end());
  }

  [[nodiscard]] bool allows(const Partition& partition) const {
    return partitions_.empty() ||
           std::ranges::find(partitions_, partition.name) != partitions_.end();
  }

  [[nodiscard]] bool allows(const NodeView& node) const {
    const auto isIn = [&](const std::string& state) {
      return state == "all" || node.state.starts_with(state) ||
             longNodeState(node.state).starts_with(state) ||
             (state.starts_with("alloc") && node.state == "mix") ||
             (state == "powered_down" && node.spareNumber > 0);
    };
    return (hosts_.empty() || hosts_.contains(node.name)) &&
           (states_.empty() || std::ranges::any_of(states_, isIn));
  }

 private:
  Words partitions_;
  Words states_;
  std::set<std::string> hosts_;
};

}  // namespace

int sinfo(const Voice& voice, const Words& words) {
  const Arguments arguments =
      parseQueryArguments(voice, words,
                          "M,clusters= a,all e,exact o,format= O,Format= local l,long noconvert "
                          "N,Node n,nodes= h,noheader "
                          "p,partition= r,responding S,sort= t,states= s,summarize",
                          "d,dead federation hide i,iterate= R,list-reasons T,reservation");
  if (answerHelp(voice, arguments)) return 0;
  const Columns columns = chooseColumns(arguments, usualNodeFormat(arguments), nodeFields, "node");
  const NodeFilter filter(arguments);

  BatchClient client;
  catchUp(client);
  std::vector<NodeGroup> groups;
  std::map<Words, std::size_t> groupOfLine;
  for (const Pool& pool : listPools(client)) {
    if (!filter.allows(pool.partition)) continue;
    for (const NodeView& node : viewNodes(client, pool)) {
      if (!filter.allows(node)) continue;
      const Row cells = sharedCells(pool.partition, node);
      Words line{arguments.has("Node") ? node.name : ""};
      for (const Column& column : columns) {
        if (column.field != nullptr) line.push_back(cellOf(cells, column.field->name));
      }
      const auto [entry, isNew] = groupOfLine.try_emplace(line, groups.size());
      if (isNew) groups.push_back({.cells = cells});
      groups[entry->second].add(pool.partition, node);
    }
  }
  std::vector<Row> rows;
  rows.reserve(groups.size());
  for (const NodeGroup& group : groups) rows.push_back(group.row());
  sortRows(rows, arguments.find("sort").value_or(""), nodeFields);
  writeOutput(formatTable(columns, rows, !arguments.has("noheader")));
  return 0;
}

}  // namespace batchite::hpc
