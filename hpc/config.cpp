#include <set>
#include <stdexcept>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "hpc/batch/pools.hpp"
#include "hpc/hpc.hpp"
#include "hpc/refusal.hpp"

namespace batchite::hpc {
namespace {

Partition readConfiguredPartition(const Json& entry) {
  if (!entry.is_object() || !entry.contains("name"))
    throw Refusal("expected an object with a name");
  Partition partition;
  for (const auto& [key, value] : entry.items()) {
    const std::string text = value.is_string() ? value.get<std::string>() : value.dump();
    if (!applySetting(partition, key == "name" ? "PartitionName" : key, text)) {
      throw Refusal(fmt::format("unknown key \"{}\"", key));
    }
  }
  completePartition(partition);
  return partition;
}

}  // namespace

std::vector<std::string> poolsForPartitions(const Json& list) {
  if (!list.is_array()) throw std::invalid_argument("partitions: expected a list");
  std::vector<std::string> pools;
  bool hasDefault = false;
  std::set<std::string, LessNoCase> ids;
  for (const Json& entry : list) {
    try {
      const Partition partition = readConfiguredPartition(entry);
      if (!ids.insert(poolId(partition.name)).second) throw Refusal("its name is used twice");
      if (partition.isDefault && std::exchange(hasDefault, true))
        throw Refusal("another is the default");
      pools.push_back(addPoolRequest(partition, {}, {}).body);
    } catch (const Refusal& refusal) {
      throw std::invalid_argument(fmt::format("partitions[{}]: {}", pools.size(), refusal.what()));
    }
  }
  return pools;
}

}  // namespace batchite::hpc
