#pragma once

#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "api/ports/node_files.hpp"
#include "emulator/nodes/disks/layout.hpp"

namespace batchite::emulator {

/// One folder, on disk or in memory, as a listing sees it.
class ListedFolder {
 public:
  virtual ~ListedFolder() = default;

  /// Offers `visit` the names from `first` on, in byte order, until it returns false. `resumed`
  /// says that an earlier page ended in this folder.
  virtual void forEachName(const std::string& first, bool resumed,
                           const std::function<bool(const std::string&)>& visit) = 0;
  /// Nothing for an entry that is not served.
  virtual std::optional<api::FileInfo> describe(const std::string& name) = 0;
  /// Null for a folder that a recursive listing does not enter.
  virtual std::unique_ptr<ListedFolder> enter(const std::string& name) = 0;
};

/// Opens the folder at a path from the disk's root. Null if there is none.
using FolderOpener = std::function<std::unique_ptr<ListedFolder>(const PathNames&)>;

/// One page: each folder in byte order, and a folder's content right behind it. It visits only the
/// folders that the page draws on. A limit of 0 is no limit.
std::vector<api::FileInfo> listPage(const FolderOpener& open, const std::string& directory,
                                    const api::FileListing& listing);

}  // namespace batchite::emulator
