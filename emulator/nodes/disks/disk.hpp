#pragma once

#include <cstdint>
#include <optional>
#include <span>
#include <string>

#include "api/ports/node_files.hpp"
#include "base/io/descriptor.hpp"
#include "emulator/platform/system_calls.hpp"

namespace batchite::emulator {

/// A name in an open folder, which need not exist. A path that ends at the folder itself gives `.`.
struct DiskEntry {
  Descriptor folder;
  std::string name;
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

  /// `path` is the canonical path of `root`.
  Disk(Descriptor root, std::string path);

  [[nodiscard]] const std::string& path() const { return path_; }

  /// Nothing if a folder on the way is missing, or the path leaves the disk.
  [[nodiscard]] std::optional<DiskEntry> find(std::span<const std::string> path, Walk walk) const;

 private:
  Descriptor root_;
  std::string path_;
};

/// Returns false if `name` exists.
bool makeFolder(const Descriptor& parent, const std::string& name);

/// Nothing if `name` is not a link.
std::optional<std::string> readLink(const Descriptor& folder, const std::string& name);

/// Only regular files and folders are served.
bool isServed(const std::optional<api::FileInfo>& file);

}  // namespace batchite::emulator
