#include "hpc/syntax/slurm_conf.hpp"

#include <algorithm>
#include <cstdint>
#include <optional>
#include <set>
#include <stdexcept>
#include <string>
#include <tuple>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "hpc/refusal.hpp"
#include "hpc/syntax/lists.hpp"
#include "scheduler/pools/vm_sizes.hpp"

namespace batchite::hpc {
namespace {

constexpr std::size_t maxConfPartitions = 1'000;
constexpr std::size_t maxSettingsInRecord = 200;
/// The limit for all the host lists of a file together.
constexpr std::size_t maxNamedHosts = 1'000'000;

struct ConfSetting {
  std::string key;
  std::string value;
  int line = 0;
  bool used = false;

  [[nodiscard]] std::string origin() const { return fmt::format("line {}", line); }
  [[noreturn]] void refuse(std::string_view expected) const {
    throw Refusal(fmt::format("Invalid input: {}={}: expected {}", key, value, expected), 1,
                  origin());
  }
};

/// A `PartitionName`, `NodeName` or `NodeSet`, and the settings that follow it.
struct ConfRecord {
  ConfSetting head;
  ById<ConfSetting> settings;

  const ConfSetting* take(std::string_view key) {
    const auto found = settings.find(key);
    if (found == settings.end()) return nullptr;
    found->second.used = true;
    return &found->second;
  }

  std::optional<int> takeCount(std::string_view key, int most = maxHosts) {
    const ConfSetting* setting = take(key);
    if (setting == nullptr) return std::nullopt;
    const auto count = parseCount(setting->value, most);
    if (!count) setting->refuse(fmt::format("a number up to {}", most));
    return count;
  }
};

/// A word without `=` gives a setting without a key.
std::vector<ConfSetting> readConfLine(std::string_view rest, int line) {
  std::vector<ConfSetting> settings;
  while (!(rest = trimmed(rest)).empty()) {
    const std::string word(rest.substr(0, rest.find_first_of(" \t=")));
    rest.remove_prefix(word.size());
    const bool spaced = !rest.starts_with('=');
    rest = trimmed(rest);
    if (!rest.starts_with('=')) {
      settings.push_back({.value = word, .line = line});
      continue;
    }
    rest = spaced ? trimmed(rest.substr(1)) : rest.substr(1);
    const bool quoted = rest.starts_with('"');
    if (quoted) rest.remove_prefix(1);
    settings.push_back({word, std::string(takePart(rest, quoted ? "\"" : blanks)), line});
  }
  return settings;
}

/// The smallest VM size that has all of this, or an empty name.
std::string smallestVmSize(const Hardware& wanted) {
  const auto rank = [](const scheduler::VmSize& size) {
    // The current general-purpose and memory series come first.
    const bool current =
        size.family == "standardDSv5Family" || size.family == "standardEDSv5Family";
    return std::tuple(size.gpus, !current, size.cores, size.memoryGiB);
  };
  const scheduler::VmSize* best = nullptr;
  for (const scheduler::VmSize& size : scheduler::knownVmSizes()) {
    if (endOfLifeOf(size)) continue;
    const Hardware has = api::hardwareOf(size);
    if (has.cpus >= wanted.cpus && has.mebibytes >= wanted.mebibytes && has.gpus >= wanted.gpus &&
        (best == nullptr || rank(size) < rank(*best))) {
      best = &size;
    }
  }
  return best != nullptr ? best->name : "";
}

struct NodeKind {
  Hardware hardware;
  std::string vmSize;  ///< Set if one of its features names a VM size.
};

class ConfReader {
 public:
  ImportedPartitions read(std::string_view text) {
    readRecords(text);
    for (ConfRecord& record : records_) {
      if (equalNoCase(record.head.key, "NodeName")) addNodes(record);
    }
    for (ConfRecord& record : records_) {
      if (equalNoCase(record.head.key, "NodeSet")) sets_[record.head.value] = membersOf(record);
    }
    for (ConfRecord& record : records_) {
      if (equalNoCase(record.head.key, "PartitionName")) addPartition(record);
    }
    for (const ConfRecord& record : records_) noteUnused(record);
    if (!clusterKeys_.empty()) {
      result_.notes.push_back(fmt::format("left out: {}", fmt::join(clusterKeys_, ", ")));
    }
    return std::move(result_);
  }

 private:
  void readRecords(std::string_view text) {
    bool open = false;
    for (int number = 1; !text.empty(); ++number) {
      const int first = number;
      std::string line;
      for (;; ++number) {
        const std::string_view part = takePart(text, "\n");
        line += part.substr(0, part.find('#'));
        line.erase(line.find_last_not_of(blanks) + 1);
        if (!line.ends_with('\\')) break;
        line.back() = ' ';
      }
      // `scontrol` goes on with a record on indented lines.
      open = addLine(readConfLine(line, first), open && line.find_first_of(blanks) == 0);
    }
    ById<ById<ConfSetting>> defaults;
    for (ConfRecord& record : records_) {
      ById<ConfSetting>& inherited = defaults[record.head.key];
      record.settings.insert(inherited.begin(), inherited.end());
      checkSize(record);
      if (isDefaults(record)) inherited = record.settings;
    }
    std::erase_if(records_, isDefaults);
  }

  static bool isDefaults(const ConfRecord& record) {
    return equalNoCase(record.head.value, "DEFAULT");
  }

  static void checkSize(const ConfRecord& record) {
    if (record.settings.size() > maxSettingsInRecord) record.head.refuse("at most 200 settings");
  }

  /// Returns whether the line belongs to a record.
  bool addLine(std::vector<ConfSetting> settings, bool continues) {
    if (settings.empty()) return false;
    const ConfSetting& first = settings.front();
    const std::string key = lower(first.key.empty() ? first.value : first.key);
    const bool starts = key == "partitionname" || key == "nodename" || key == "nodeset";
    if (!starts && !continues) {
      if (!first.key.empty()) clusterKeys_.insert(first.key);
      if (key == "include" && settings.size() > 1) {
        result_.notes.push_back(fmt::format("{}: left out: Include {}; import the files together",
                                            first.origin(), settings[1].value));
      }
      return false;
    }
    // Only a first line is strict: some values that `scontrol` prints have blanks in them.
    if (starts) records_.push_back({.head = first});
    for (ConfSetting& setting : settings) {
      if (setting.key.empty() && starts) {
        throw Refusal(fmt::format("Expected Key=Value, not \"{}\"", setting.value), 1,
                      setting.origin());
      }
      if (setting.key.empty() || (starts && &setting == &first)) continue;
      records_.back().settings[setting.key] = setting;
    }
    return true;
  }

  void countHosts(std::size_t count, const ConfSetting& setting) {
    namedHosts_ += count;
    if (namedHosts_ > maxNamedHosts) setting.refuse("at most 1000000 hosts in all the lists");
  }

  Words hostsIn(const ConfSetting& setting) {
    auto hosts = expandHostList(setting.value);
    if (!hosts) setting.refuse("up to 100000 hosts, such as node[01-16]");
    countHosts(hosts->size(), setting);
    return std::move(*hosts);
  }

  void addNodes(ConfRecord& record) {
    NodeKind kind;
    std::int64_t threads = 1;
    for (const char* key :
         {"Boards", "Sockets", "SocketsPerBoard", "CoresPerSocket", "ThreadsPerCore"}) {
      threads = std::min<std::int64_t>(threads * record.takeCount(key).value_or(1), maxHosts);
    }
    kind.hardware.cpus = static_cast<int>(threads);
    for (const char* key : {"Procs", "CPUTot", "CPUs"}) {
      kind.hardware.cpus = record.takeCount(key).value_or(kind.hardware.cpus);
    }
    kind.hardware.mebibytes = record.takeCount("RealMemory", 1'000'000'000).value_or(0);
    if (const ConfSetting* gres = record.take("Gres")) {
      const auto gpus = parseGpus(gres->value);
      if (!gpus) gres->refuse("a list such as gpu:a100:2");
      kind.hardware.gpus = *gpus;
    }
    for (auto& [key, setting] : record.settings) {
      if (lower(key).find("feature") == std::string::npos) continue;
      for (const std::string& feature : split(setting.value, ",")) {
        if (!scheduler::findVmSize(feature)) continue;
        kind.vmSize = feature;
        setting.used = true;
      }
    }
    kinds_.push_back(std::move(kind));
    for (std::string& host : hostsIn(record.head)) nodes_[std::move(host)] = kinds_.size() - 1;
  }

  std::set<std::string> membersOf(ConfRecord& record) {
    std::set<std::string> members;
    const ConfSetting* list = record.take("Nodes");
    if (list == nullptr || list->value == "(null)") return members;
    for (std::string& name : hostsIn(*list)) {
      if (equalNoCase(name, "ALL")) {
        countHosts(nodes_.size(), *list);
        for (const auto& [node, kind] : nodes_) members.insert(node);
      } else if (const auto set = sets_.find(name); set != sets_.end()) {
        countHosts(set->second.size(), *list);
        members.insert(set->second.begin(), set->second.end());
      } else {
        members.insert(std::move(name));
      }
    }
    return members;
  }

  /// A pool has one size, so it must do for the largest of the nodes.
  void chooseSize(Partition& partition, ConfRecord& record, const std::set<std::string>& members) {
    const int total = record.takeCount("TotalCPUs", 1'000'000'000).value_or(0);
    Hardware wanted{.cpus = total / std::max(partition.maxNodes, 1)};
    std::set<std::string> named;
    for (const std::string& member : members) {
      const auto node = nodes_.find(member);
      if (node == nodes_.end()) continue;
      const auto& [has, vmSize] = kinds_[node->second];
      wanted = {std::max(wanted.cpus, has.cpus), std::max(wanted.mebibytes, has.mebibytes),
                std::max(wanted.gpus, has.gpus)};
      named.insert(vmSize);
    }
    if (named.size() == 1 && !named.begin()->empty()) {
      partition.vmSize = *named.begin();
    } else if (wanted.cpus == 0) {
      note(record, "nothing describes its nodes, so they are " + partition.vmSize);
    } else if (partition.vmSize = smallestVmSize(wanted); partition.vmSize.empty()) {
      throw Refusal(fmt::format("No VM size has {} CPUs, {} MiB and {} GPUs; give {} a VmSize",
                                wanted.cpus, wanted.mebibytes, wanted.gpus, partition.name));
    }
  }

  Partition readPartition(ConfRecord& record) {
    Partition partition;
    applySetting(partition, record.head.key, record.head.value);
    const std::set<std::string> members = membersOf(record);
    const int nodes = record.takeCount("TotalNodes").value_or(static_cast<int>(members.size()));
    const bool sized = record.settings.contains("VmSize");
    const bool counted = nodes > 0 || record.settings.contains("Nodes");
    if (counted) partition.maxNodes = nodes;
    for (auto& [key, setting] : record.settings) {
      // Slurm's `MinNodes` and `MaxNodes` limit one job, so skip them. With a `VmSize` they are the
      // pool's bounds.
      if (counted && !sized && (equalNoCase(key, "MinNodes") || equalNoCase(key, "MaxNodes")))
        continue;
      try {
        setting.used = applySetting(partition, key, setting.value) || setting.used;
      } catch (const std::invalid_argument& error) {
        throw Refusal(error.what(), 1, setting.origin());
      }
    }
    if (!sized) chooseSize(partition, record, members);
    completePartition(partition);
    return partition;
  }

  void addPartition(ConfRecord& record) {
    if (!partitionNames_.insert(record.head.value).second)
      record.head.refuse("a name not yet used");
    if (partitionNames_.size() > maxConfPartitions) record.head.refuse("at most 1000 partitions");
    try {
      result_.partitions.push_back(readPartition(record));
    } catch (Refusal& refusal) {
      if (refusal.origin.empty()) refusal.origin = record.head.origin();
      throw;
    } catch (const std::invalid_argument& error) {
      throw Refusal(error.what(), 1, record.head.origin());
    }
  }

  void note(const ConfRecord& record, std::string_view text) {
    result_.notes.push_back(fmt::format("{}: {}={}: {}", record.head.origin(), record.head.key,
                                        record.head.value, text));
  }

  void noteUnused(const ConfRecord& record) {
    Words unused;
    for (const auto& [key, setting] : record.settings) {
      if (!setting.used) unused.push_back(key);
    }
    if (!unused.empty()) note(record, fmt::format("left out: {}", fmt::join(unused, ", ")));
  }

  std::vector<ConfRecord> records_;
  std::vector<NodeKind> kinds_;
  ById<std::size_t> nodes_;
  ById<std::set<std::string>> sets_;
  std::set<std::string, LessNoCase> partitionNames_;
  std::set<std::string, LessNoCase> clusterKeys_;
  std::size_t namedHosts_ = 0;
  ImportedPartitions result_;
};

}  // namespace

ImportedPartitions parseSlurmConf(std::string_view saved) {
  return ConfReader().read(plainText(saved));
}

}  // namespace batchite::hpc
