#pragma once

#include <filesystem>
#include <set>
#include <string>

#include "base/io/descriptor.hpp"
#include "emulator/platform/work_queue.hpp"

namespace batchite::emulator {

/// The folder of the option `data`, locked for as long as this lives.
///
/// Each account keeps its nodes' disks in a folder under `nodes`. It gets a new one whenever it
/// starts afresh, so the old files are still there if that cannot be committed.
class DataFolder {
 public:
  /// Makes it if need be. Throws `std::runtime_error`, as when another emulator has it.
  explicit DataFolder(const std::string& path);

  [[nodiscard]] std::string databasePath() const { return path_ + "/state.db"; }
  [[nodiscard]] std::string pathOfNodes(const std::string& name) const {
    return path_ + "/nodes/" + name;
  }
  /// The data folder, from what `pathOfNodes` gave.
  static std::filesystem::path holding(const std::filesystem::path& nodes) {
    return nodes.parent_path().parent_path();
  }
  static std::string newNodesName(const std::string& account);

  /// Marks that a snapshot's files are being written before the first commit. If that is cut short,
  /// the next start may delete them.
  void markAsFilling(bool filling) const;
  /// For a folder with no state. Throws `std::runtime_error` rather than let files be cleared away.
  void requireNoNodes() const;
  /// On another thread.
  void discardNodes(const std::string& name);
  // These remove what a run that was cut short has left.
  void keepOnlyNodes(const std::set<std::string>& names) const;
  void keepOnlyDisks(const std::string& name, const std::set<std::string>& disks) const;

 private:
  std::string path_;
  Descriptor lock_;
  WorkQueue deletions_;
};

}  // namespace batchite::emulator
