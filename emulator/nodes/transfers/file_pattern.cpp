#include "emulator/nodes/transfers/file_pattern.hpp"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <set>
#include <utility>
#include <vector>

#include <fcntl.h>
#include <fnmatch.h>
#include <sys/stat.h>

#include "emulator/nodes/disks/disk.hpp"
#include "emulator/nodes/disks/layout.hpp"
#include "emulator/nodes/transfers/utf8_locale.hpp"

namespace batchite::emulator {
namespace {

/// 0 if the path leads to nothing that the task could read.
unsigned modeAt(const FileView& files, const std::string& path) {
  const auto mode = files.modeOf(path);
  if (!mode && (errno == EMFILE || errno == ENFILE || errno == ENOTCONN))
    throwSystemError("open", path);
  return mode.value_or(0);
}

/// Tracks every position in the pattern that a folder can match, so that each folder is read once
/// however many `**` there are.
struct PatternWalk {
  using Places = std::set<std::size_t>;

  const FileView& files;
  PathNames parts;
  const std::function<void(const std::string&, const std::string&)>& visit;

  void enter(const std::filesystem::path& folder, const std::string& prefix, Places places) const {
    for (const std::size_t place : places) {
      if (parts[place] == "**") places.insert(place + 1);
    }
    for (const auto& [name, isLink] : entriesOf(folder)) {
      // `**` enters no link, which could lead round in a circle.
      Places next = advance(places, name, !isLink);
      if (next.empty()) continue;
      const std::filesystem::path path = folder / name;
      const unsigned mode = modeAt(files, path);
      if (next.erase(parts.size()) > 0 && S_ISREG(mode)) visit(path, prefix + name);
      if (!next.empty() && S_ISDIR(mode)) enter(path, prefix + name + '/', std::move(next));
    }
  }

  /// The names in a folder, and whether each is a link.
  [[nodiscard]] std::vector<std::pair<std::string, bool>> entriesOf(const std::string& path) const {
    std::vector<std::pair<std::string, bool>> entries;
    if (!S_ISDIR(modeAt(files, path))) return entries;
    const Descriptor folder = files.open(path, handleOnly | O_DIRECTORY);
    if (!folder || ::faccessat(folder.get(), ".", R_OK | X_OK, 0) != 0) return entries;
    for (const std::string& name : readSortedNames(folder))
      entries.emplace_back(name, readLink(folder, name).has_value());
    return entries;
  }

  [[nodiscard]] Places advance(const Places& places, const std::string& name, bool spans) const {
    Places next;
    for (const std::size_t place : places) {
      if (::fnmatch(parts[place].c_str(), name.c_str(), FNM_PERIOD | FNM_NOESCAPE) != 0) continue;
      if (parts[place] != "**") {
        next.insert(place + 1);
      } else if (spans) {
        next.insert(place);
      }
    }
    return next;
  }
};

}  // namespace

bool hasWildcards(std::string_view pattern) {
  return pattern.find_first_of("*?") != std::string_view::npos ||
         pattern.find(']', pattern.find('[')) != std::string_view::npos;
}

void forEachMatch(
    const FileView& files, const std::string& base, std::string_view pattern,
    const std::function<void(const std::string& path, const std::string& name)>& visit) {
  PathNames parts = splitPath(pattern);
  const auto wild = std::ranges::find_if(parts, hasWildcards);
  std::filesystem::path fixed = pattern.starts_with('/') ? "/" : base;
  for (auto part = parts.begin(); part != wild; ++part) fixed /= *part;
  if (wild == parts.end()) {
    if (S_ISREG(modeAt(files, fixed))) visit(fixed, fixed.filename());
    return;
  }
  parts.erase(parts.begin(), wild);
  if (parts.back() == "**") parts.emplace_back("*");
  const Utf8Locale utf8;
  PatternWalk{files, std::move(parts), visit}.enter(fixed, "", {0});
}

}  // namespace batchite::emulator
