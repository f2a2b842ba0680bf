#include "emulator/nodes/disks/listing.hpp"

#include <algorithm>
#include <span>
#include <utility>

namespace batchite::emulator {
namespace {

struct PageWalk {
  const api::FileListing& listing;
  std::vector<api::FileInfo> page;

  [[nodiscard]] bool full() const { return listing.limit != 0 && page.size() >= listing.limit; }

  /// Adds the entries that start with `stem` and come behind the path `after`.
  void add(ListedFolder& folder, const std::string& folderName, const std::string& stem,
           std::span<const std::string> after, std::size_t depth) {
    if (depth >= maxPathDepth) return;
    const std::string& first = after.empty() ? stem : std::max(stem, after.front());
    folder.forEachName(first, !after.empty(), [&](const std::string& name) {
      if (!name.starts_with(stem)) return false;
      auto info = folder.describe(name);
      if (!info) return true;
      const bool descend = listing.recursive && info->isDirectory;
      const bool listedBefore = !after.empty() && name == after.front();
      if (!listedBefore) {
        info->name = folderName + name;
        page.push_back(std::move(*info));
      }
      if (const auto child = descend && !full() ? folder.enter(name) : nullptr) {
        add(*child, folderName + name + '/', "", listedBefore ? after.subspan(1) : after.first(0),
            depth + 1);
      }
      return !full();
    });
  }
};

}  // namespace

std::vector<api::FileInfo> listPage(const FolderOpener& open, const std::string& directory,
                                    const api::FileListing& listing) {
  // Every name with the prefix lies in the folder that its part up to the last slash names.
  const std::string folderName = listing.prefix.substr(0, listing.prefix.rfind('/') + 1);
  const PathNames inner = splitPath(folderName);
  const auto path = parsePath(directory + '/' + folderName);
  std::string plainName;
  for (const std::string& name : inner) plainName.append(name).push_back('/');
  if (!path || plainName != folderName) return {};

  const PathNames after = splitPath(listing.after);
  const auto [innerRest, afterRest] = std::ranges::mismatch(inner, after);
  const bool resumesInside = innerRest == inner.end();
  if (!resumesInside && after > inner) return {};

  PageWalk walk{listing};
  if (const auto folder = open(*path)) {
    walk.add(*folder, folderName, listing.prefix.substr(folderName.size()),
             {resumesInside ? afterRest : after.end(), after.end()}, path->size());
  }
  return std::move(walk.page);
}

}  // namespace batchite::emulator
