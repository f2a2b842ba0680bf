#include "emulator/nodes/transfers/file_pattern.hpp"

#include <algorithm>
#include <cstddef>
#include <filesystem>
#include <set>
#include <system_error>
#include <utility>
#include <vector>

#include <fnmatch.h>

#include "emulator/nodes/disks/layout.hpp"
#include "emulator/nodes/transfers/utf8_locale.hpp"

namespace batchite::emulator {
namespace {

/// Carries all the places in the pattern that a folder can stand at, so that each folder is read
/// once however many `**` there are.
struct PatternWalk {
  using Places = std::set<std::size_t>;

  PathNames parts;
  const std::function<void(const std::string&, const std::string&)>& visit;

  void enter(const std::filesystem::path& folder, const std::string& prefix, Places places) const {
    for (const std::size_t place : places) {
      if (parts[place] == "**") places.insert(place + 1);
    }
    std::error_code unreadable;
    std::vector<std::filesystem::directory_entry> entries(
        std::filesystem::directory_iterator(folder, unreadable), {});
    std::ranges::sort(entries);
    for (const auto& entry : entries) {
      const std::string name = entry.path().filename();
      // `**` enters no link, which could lead round in a circle.
      Places next = advance(places, name, !entry.is_symlink(unreadable));
      const bool matched = next.erase(parts.size()) > 0;
      if (matched && entry.is_regular_file(unreadable)) visit(entry.path(), prefix + name);
      if (!next.empty() && entry.is_directory(unreadable)) {
        enter(entry.path(), prefix + name + '/', std::move(next));
      }
    }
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
    const std::string& base, std::string_view pattern,
    const std::function<void(const std::string& path, const std::string& name)>& visit) {
  PathNames parts = splitPath(pattern);
  const auto wild = std::ranges::find_if(parts, hasWildcards);
  std::filesystem::path fixed = pattern.starts_with('/') ? "/" : base;
  for (auto part = parts.begin(); part != wild; ++part) fixed /= *part;
  if (wild == parts.end()) {
    std::error_code missing;
    if (std::filesystem::is_regular_file(fixed, missing)) visit(fixed, fixed.filename());
    return;
  }
  parts.erase(parts.begin(), wild);
  if (parts.back() == "**") parts.emplace_back("*");
  const Utf8Locale utf8;
  PatternWalk{std::move(parts), visit}.enter(fixed, "", {0});
}

}  // namespace batchite::emulator
