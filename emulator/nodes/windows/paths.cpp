#include "emulator/nodes/windows/paths.hpp"

#include <algorithm>
#include <optional>

#include <fmt/core.h>

#include "base/text.hpp"
#include "emulator/nodes/disks/layout.hpp"
#include "emulator/nodes/windows/refusal.hpp"

namespace batchite::emulator {
namespace {

bool startsWithDriveName(std::string_view text) {
  return text.size() >= 2 && lower(text[0]) >= 'a' && lower(text[0]) <= 'z' && text[1] == ':';
}

const scheduler::Mount* mountOfDrive(const WindowsPaths& paths, std::string_view path) {
  const auto found = std::ranges::find_if(paths.mounts, [&](const scheduler::Mount& mount) {
    return equalNoCase(mount.path, path.substr(0, 1)) || equalNoCase(mount.path, path.substr(0, 2));
  });
  return startsWithDriveName(path) && found != paths.mounts.end() ? &*found : nullptr;
}

/// Nothing for a drive or a share that the node lacks.
std::optional<std::string> placeOf(const WindowsPaths& paths, std::string_view given) {
  if (given.starts_with('\\')) return std::nullopt;
  std::string path(given);
  std::ranges::replace(path, '\\', '/');
  if (path.starts_with(rootMark) || path.starts_with('/')) return paths.unmarked(path);
  if (!startsWithDriveName(path)) return "./" + paths.unmarked(path);
  if (!startsWithDrive(path)) return std::nullopt;

  path = paths.unmarked(path.substr(2));
  if (const scheduler::Mount* mount = mountOfDrive(paths, given))
    return fmt::format("{}/fsmounts/{}{}", paths.root, mount->path, path);
  // Azure has the root on D:, or on C: if the size has no temporary disk.
  constexpr std::string_view windowsRoot = "/batch/tasks";
  const bool isLocalDrive = lower(given[0]) == 'c' || lower(given[0]) == 'd';
  if (!isLocalDrive || !liesIn(lower(path), windowsRoot)) return std::nullopt;
  return paths.root + path.substr(windowsRoot.size());
}

}  // namespace

bool startsWithDrive(std::string_view text) {
  return startsWithDriveName(text) && text.size() > 2 && (text[2] == '\\' || text[2] == '/');
}

bool startsWithPlace(std::string_view text) {
  return text.starts_with(rootMark) || startsWithDrive(text);
}

std::string WindowsPaths::local(std::string_view path) const {
  if (auto place = placeOf(*this, path)) return *place;
  notEmulated(fmt::format("The path {}, which is on no mounted drive and not in the node's root,",
                          unmarked(path)));
}

std::string WindowsPaths::localWithin(std::string_view text) const {
  std::string translated;
  for (std::size_t at = 0; at < text.size();) {
    const char before = at > 0 ? text[at - 1] : '=';
    const std::string_view rest = text.substr(at);
    if (rest.starts_with(rootMark) || (startsWithDrive(rest) && !isSpeltWith({&before, 1}))) {
      // A path can contain blanks only if it is a whole value, after `=` or `;`.
      const char* ends = before == '=' || before == ';' ? ";" : " \t\"';,)";
      const std::string_view path = rest.substr(0, rest.find_first_of(ends));
      translated += placeOf(*this, path).value_or(unmarked(path));
      at += path.size();
    } else {
      translated += text[at++];
    }
  }
  return unmarked(translated);
}

char WindowsPaths::mountedDrive(std::string_view path) const {
  return mountOfDrive(*this, path) != nullptr ? lower(path.front()) : '\0';
}

std::string WindowsPaths::marked(std::string_view value) const {
  std::string result;
  for (std::size_t at = value.find(root); at != std::string_view::npos; at = value.find(root)) {
    result.append(value.substr(0, at)).push_back(rootMark);
    value.remove_prefix(at + root.size());
    const std::string_view below = value.substr(0, value.find_first_of(":; "));
    for (const char letter : below) result += letter == '/' ? slashMark : letter;
    value.remove_prefix(below.size());
  }
  return result.append(value);
}

std::string WindowsPaths::unmarked(std::string_view text) const {
  std::string result;
  for (const char letter : text) {
    if (letter == rootMark) {
      result += root;
    } else {
      result += letter == slashMark ? '/' : letter;
    }
  }
  return result;
}

}  // namespace batchite::emulator
