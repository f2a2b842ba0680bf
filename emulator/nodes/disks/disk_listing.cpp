#include "emulator/nodes/disks/disk_listing.hpp"

#include <algorithm>
#include <utility>

#include <fcntl.h>

#include "emulator/nodes/disks/layout.hpp"
#include "emulator/nodes/disks/listing.hpp"

namespace batchite::emulator {
namespace {

constexpr std::size_t bigFolderNames = 1000;
constexpr std::size_t keptBigFolders = 4;

class ListedDisk final : public ListedFolder {
 public:
  ListedDisk(DiskLister& lister, const Disk& disk, PathNames path, Descriptor folder)
      : lister_(lister), disk_(disk), path_(std::move(path)), folder_(std::move(folder)) {}

  void forEachName(const std::string& first, bool resumed,
                   const std::function<bool(const std::string&)>& visit) override {
    const DiskLister::Names names = lister_.sortedNames(folder_, resumed);
    auto name = std::ranges::lower_bound(*names, first);
    while (name != names->end() && visit(*name)) ++name;
  }

  std::optional<api::FileInfo> describe(const std::string& name) override {
    auto info = describeFile(folder_, name);
    if (info && S_ISLNK(info->mode)) info = describeTarget(name);
    return isServed(info) ? info : std::nullopt;
  }

  /// A link is not entered, for it could lead in a circle. Nor is a folder we may not read.
  std::unique_ptr<ListedFolder> enter(const std::string& name) override {
    Descriptor child = openFolder(folder_, name);
    // What a machine has mounted there can be reached only by walking the path from the root.
    if (child && !path_.empty() && path_.back() == "fsmounts")
      child = disk_.findFolder(pathOf(name));
    if (!child || ::faccessat(child.get(), ".", R_OK | X_OK, 0) != 0) return nullptr;
    return std::make_unique<ListedDisk>(lister_, disk_, pathOf(name), std::move(child));
  }

 private:
  [[nodiscard]] PathNames pathOf(const std::string& name) const {
    PathNames path = path_;
    path.push_back(name);
    return path;
  }

  /// Describes a link's target. One link into an unreadable folder must not fail the whole listing.
  [[nodiscard]] std::optional<api::FileInfo> describeTarget(const std::string& link) const {
    try {
      const auto target = disk_.find(pathOf(link), Disk::Walk::follow);
      return target ? describeFile(target->folder, target->name) : std::nullopt;
    } catch (const std::system_error& error) {
      if (error.code() == std::errc::permission_denied) return std::nullopt;
      throw;
    }
  }

  DiskLister& lister_;
  const Disk& disk_;
  PathNames path_;
  Descriptor folder_;
};

}  // namespace

std::vector<api::FileInfo> DiskLister::list(const Disk& disk, const std::string& directory,
                                            const api::FileListing& listing) {
  const auto open = [&](const PathNames& path) -> std::unique_ptr<ListedFolder> {
    Descriptor folder = disk.findFolder(path);
    return folder ? std::make_unique<ListedDisk>(*this, disk, path, std::move(folder)) : nullptr;
  };
  return listPage(open, directory, listing);
}

DiskLister::Names DiskLister::sortedNames(const Descriptor& folder, bool resumed) {
  struct stat status{};
  if (::fstat(folder.get(), &status) != 0) throwSystemError("examine", "the folder");
  const auto kept = std::ranges::find(bigFolders_, status.st_ino, &BigFolder::inode);
  if (kept != bigFolders_.end()) {
    const bool unchanged = kept->changed.tv_sec == status.st_ctim.tv_sec &&
                           kept->changed.tv_nsec == status.st_ctim.tv_nsec;
    if (resumed && unchanged) return kept->names;
    bigFolders_.erase(kept);
  }

  auto names = std::make_shared<const std::vector<std::string>>(readSortedNames(folder));
  if (names->size() >= bigFolderNames) {
    bigFolders_.push_front({status.st_ino, status.st_ctim, names});
    if (bigFolders_.size() > keptBigFolders) bigFolders_.pop_back();
  }
  return names;
}

}  // namespace batchite::emulator
