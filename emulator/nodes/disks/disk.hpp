#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "api/ports/node_files.hpp"
#include "base/io/descriptor.hpp"
#include "emulator/platform/file_view.hpp"
#include "emulator/platform/system_calls.hpp"

namespace batchite::emulator {

/// A name in an open folder, which need not exist. A path that ends at the folder itself gives `.`.
struct DiskEntry {
  Descriptor folder;
  std::string name;
  bool isOwn = true;  ///< It is on the disk, and neither is `fsmounts` nor lies in that.
};

/// Where a path may go on when it leaves a disk.
struct Surroundings {
  std::shared_ptr<const FileView> machine;  ///< Null if the node is not one.
  std::vector<std::string> mountedFolders;  ///< Otherwise, where the links in `fsmounts` lead.
};

/// The real folder behind a node's disk. Paths are walked one name at a time, by descriptor, and
/// links are read rather than followed, so no task can race a request out of the disk. (The
/// kernel's `RESOLVE_BENEATH` would refuse the absolute links that tasks make from `AZ_BATCH_*`.)
class Disk {
 public:
  enum class Walk : std::uint8_t {
    follow,       ///< The entry is not a link.
    keepLast,     ///< The entry may be a link.
    makeParents,  ///< As `keepLast`, and missing folders are made.
  };

  /// `path` is the canonical path of `root`. `look` is called once, and only if a path leaves.
  Disk(Descriptor root, std::string path, std::function<Surroundings()> look = {});

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Nothing if a folder on the way is missing, or the path leaves the disk and its surroundings.
  [[nodiscard]] std::optional<DiskEntry> find(std::span<const std::string> path, Walk walk) const;
  /// Follows links. Empty unless the path leads to a folder.
  [[nodiscard]] Descriptor findFolder(std::span<const std::string> path) const;

 private:
  class Walker;

  Descriptor root_;
  std::string path_;
  mutable std::function<Surroundings()> look_;
  mutable Surroundings surroundings_;
};

/// Returns false if `name` exists.
bool makeFolder(const Descriptor& parent, const std::string& name);

/// Nothing if `name` is not a link.
std::optional<std::string> readLink(const Descriptor& folder, const std::string& name);

/// Empty if the folder is gone.
std::vector<std::string> readSortedNames(const Descriptor& folder);

/// Only regular files and folders are served.
bool isServed(const std::optional<api::FileInfo>& file);

}  // namespace batchite::emulator
