#pragma once

#include <cstddef>
#include <cstdint>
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
  unsigned mode = 0;       ///< `st_mode`, type bits included.
  std::string linkTarget;  ///< Under `showsLinks`. It is relative if it is on the same disk.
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
  std::string after;        ///< Resumes a listing behind this name, whether or not it still exists.
  std::size_t limit = 0;    ///< 0 is no limit.
  bool showsLinks = false;  ///< As themselves, not as their targets. Mounts are then left out.
};

enum class Removal : std::uint8_t { removed, notFound, notEmpty };

/// The files on the nodes' disks. Paths are relative, with `/`, and hold no `.` or `..`. No link is
/// followed out of its disk: such a path does not exist. Other failures throw `std::system_error`.
class NodeFiles {
 public:
  virtual ~NodeFiles() = default;

  /// Only regular files and directories exist, so that a pipe or a device cannot block a reader.
  virtual std::optional<OpenFile> open(const scheduler::Location& file, std::uint64_t offset) = 0;
  /// Depth first, and by name within a directory. Empty if the directory does not exist.
  virtual std::vector<FileInfo> list(const scheduler::Location& directory,
                                     const FileListing& listing) = 0;
  virtual Removal remove(const scheduler::Location& file, bool recursive) = 0;
  /// Makes the file, directory or link that `info` describes, by its path from the disk's root. A
  /// link's `content` is its target.
  virtual void put(const std::string& disk, const FileInfo& info, std::string content) = 0;
};

}  // namespace batchite::api
