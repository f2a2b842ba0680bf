#pragma once

#include <map>
#include <string>
#include <vector>

#include "emulator/blobs/transfer_error.hpp"
#include "emulator/nodes/mounts/mirror_folder.hpp"
#include "emulator/nodes/mounts/mirror_index.hpp"
#include "emulator/nodes/mounts/mounted_container.hpp"

namespace batchite::emulator {

/// Keeps a folder and a container alike, and moves only what has changed. Where both have changed,
/// a write wins over a deletion, and the file over the blob. For one thread at a time, while tasks
/// use the folder. Throws `std::runtime_error`.
class BlobMirror {
 public:
  /// A change that storage would not take. It stays in the folder, if the container exists.
  struct Refusal {
    std::string path;
    std::string stamp;  ///< Empty for a deletion.
    TransferError error;
  };

  /// The folder exists. Files of the mirror's own lie beside it.
  explicit BlobMirror(const std::string& folder) : folder_(folder), index_(folder + ".index") {}

  /// False once the folder itself has gone. That deletes no blob.
  [[nodiscard]] bool isInPlace() const { return folder_.isInPlace(); }

  /// Fetches what has changed in the container, and returns the names that cannot be files. Unless
  /// the folder `isInUse`, its own changes come from no running task: a missing file is then
  /// fetched again, and a changed blob replaces whatever is in its place.
  std::vector<std::string> pull(MountedContainer& container, bool isInUse);
  /// Sends what has changed in the folder, but for files that were written within `quietFor`.
  std::vector<Refusal> push(MountedContainer& container, Duration quietFor = {});

 private:
  /// Whether the folder has something there that the container lacks.
  bool hasUnsentChange(const std::string& path);
  bool isUnchanged(const std::string& path, const MirrorFile& file);
  void dropDeleted(const std::map<std::string, ListedBlob>& blobs, bool isInUse);
  /// Returns false if something is in its way.
  bool fetch(MountedContainer& container, const ListedBlob& blob, bool isInUse);
  void send(MountedContainer& container, const std::string& path, const MirrorFile& file);

  MirrorFolder folder_;
  MirrorIndex index_;
};

}  // namespace batchite::emulator
