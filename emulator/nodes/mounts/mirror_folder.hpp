#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>

#include "base/io/descriptor.hpp"
#include "base/time.hpp"
#include "emulator/nodes/disks/disk.hpp"

namespace batchite::emulator {

struct MirrorFile {
  enum class Kind : std::uint8_t { file, link, folder };

  Kind kind = Kind::file;
  std::uint64_t size = 0;
  Time modified;
  std::string stamp;  ///< Its inode, size and times.
  /// It was written so recently that another write might not change its stamp.
  bool isFresh = false;

  /// The stamp, if it can be relied on.
  [[nodiscard]] std::string settledStamp() const { return isFresh ? "" : stamp; }
};

/// The folder that tasks see as a blob mount, while they change it. Paths are from its top, and no
/// link is followed. Throws `std::system_error`.
class MirrorFolder {
 public:
  explicit MirrorFolder(std::string path);

  /// False once something has removed or replaced the folder itself.
  [[nodiscard]] bool isInPlace() const;

  /// Lists all but pipes, sockets and devices. It also gives every user access to each, since blobs
  /// have no modes.
  [[nodiscard]] std::map<std::string, MirrorFile> scan() const;
  [[nodiscard]] std::optional<MirrorFile> describe(const std::string& path) const;
  // These give nothing if the path leads to no such thing.
  [[nodiscard]] Descriptor openFile(const std::string& path) const;
  [[nodiscard]] std::optional<std::string> linkTarget(const std::string& path) const;

  /// Creates an empty file where tasks cannot see it, replacing the previous draft.
  Descriptor newDraft();
  /// Replaces the draft with a symbolic link whose target is the draft's content. Returns that
  /// target, if it is valid.
  std::optional<std::string> turnDraftIntoLink();
  // These two return false if a file is in a folder's way, or the reverse.
  bool moveDraftTo(const std::string& path);
  bool makeFolderAt(const std::string& path);
  /// A folder goes only if it is empty. With `prune`, so do the folders above.
  void remove(std::string path, bool prune);

 private:
  [[nodiscard]] std::optional<DiskEntry> locate(const std::string& path, bool makeParents) const;

  std::string path_;
  std::string draft_;
  Descriptor top_;
};

MirrorFile describeOpenFile(const Descriptor& file);
std::string digestOfFile(const Descriptor& file);
std::string digestOfLink(const std::string& target);
/// Whether a file can have that path, and it stays within its folder.
bool isMirrorPath(std::string_view path);

}  // namespace batchite::emulator
