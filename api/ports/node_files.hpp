#pragma once

#include <cstddef>
#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "api/http/message.hpp"
#include "base/time.hpp"
#include "scheduler/effects.hpp"

namespace batchite::api {

struct FileInfo {
  std::string name;  ///< In a listing, the path from the listed directory; otherwise empty.
  bool isDirectory = false;
  std::uint64_t size = 0;
  Time created;
  Time modified;
  unsigned mode = 0;  ///< `st_mode`, type bits included.
};

struct OpenFile {
  FileInfo info;
  std::shared_ptr<BodyStream> content;  ///< Null for a directory.
};

/// The next `most` bytes, or as many as there are.
inline std::string readUpTo(BodyStream& stream, std::size_t most) {
  std::string bytes(most, '\0');
  std::span<char> rest(bytes);
  while (const std::size_t count = rest.empty() ? 0 : stream.read(rest)) rest = rest.subspan(count);
  bytes.resize(most - rest.size());
  return bytes;
}

struct FileListing {
  bool recursive = false;
  /// Only names that start with this. Without `recursive`, its part up to the last slash picks the
  /// directory to list, so `wd/` lists what is in `wd`.
  std::string prefix;
  std::string after;      ///< Resumes a listing behind this name, whether or not it still exists.
  std::size_t limit = 0;  ///< 0 is no limit.
};

/// A file, folder or link as a snapshot holds it.
struct SavedFile {
  std::string disk;  ///< A disk's name, or that of its machine's folder.
  std::string path;
  unsigned mode = 0;
  Time modified;
  std::string content;    ///< A link's is its target.
  NameValues attributes;  ///< `owner`, as `UID:GID`, and the extended ones.
};
using SavedFileSink = std::function<void(SavedFile)>;

/// What is in a mounted file system, or elsewhere outside the node's root, is `refused`.
enum class Removal : std::uint8_t { removed, notFound, notEmpty, refused };

/// The files on the nodes' disks. Paths are relative, with `/`, and hold no `.` or `..`. Given the
/// `node`, as `describeNode` has it, a path may lead into its mounts and onto its machine. Any
/// other that leaves its disk does not exist. Other failures throw `std::system_error`.
class NodeFiles {
 public:
  using Node = const scheduler::StartProcess*;

  virtual ~NodeFiles() = default;

  /// Only regular files and directories exist, so that a pipe or a device cannot block a reader.
  virtual std::optional<OpenFile> open(const scheduler::Location& file, std::uint64_t offset,
                                       Node node = nullptr) = 0;
  /// Depth first, and by name within a directory. Empty if the directory does not exist.
  virtual std::vector<FileInfo> list(const scheduler::Location& directory,
                                     const FileListing& listing, Node node = nullptr) = 0;
  virtual Removal remove(const scheduler::Location& file, bool recursive, Node node = nullptr) = 0;

  // These two follow no link, and may throw any `std::runtime_error`.

  /// Gives `sink` all that the node has stored, depth first.
  virtual void save(const std::string& disk, const SavedFileSink& sink) = 0;
  /// Fills new disks with what `source` gives, in the order in which it was saved.
  virtual void restore(const std::function<void(const SavedFileSink&)>& source) = 0;
};

}  // namespace batchite::api
