#include "emulator/nodes/disks/layout.hpp"

#include <algorithm>
#include <utility>

namespace batchite::emulator {

PathNames splitPath(std::string_view path) {
  PathNames names;
  names.reserve(std::ranges::count(path, '/') + 1);
  while (!path.empty()) {
    const std::string_view name = takePart(path, "/");
    if (!name.empty() && name != ".") names.emplace_back(name);
  }
  return names;
}

std::optional<PathNames> parsePath(std::string_view path) {
  PathNames names = splitPath(path);
  if (path.find('\0') != std::string_view::npos || names.size() > maxPathDepth ||
      std::ranges::find(names, "..") != names.end()) {
    return std::nullopt;
  }
  return names;
}

void removeAndPrune(PathNames path,
                    const std::function<api::Removal(const PathNames&, bool)>& remove) {
  bool recursive = true;
  while (remove(path, recursive) == api::Removal::removed && path.size() > 2) {
    path.pop_back();
    recursive = false;
  }
}

std::vector<TaskEntry> taskEntries(scheduler::OperatingSystem os,
                                   const scheduler::SimulatedOutput* output) {
  std::vector<TaskEntry> entries{
      {{"stdout.txt"}, output != nullptr ? output->standardOutput : std::string_view()},
      {{"stderr.txt"}, output != nullptr ? output->standardError : std::string_view()},
      {{"wd"}, std::nullopt}};
  if (os == scheduler::OperatingSystem::gnuLinux) entries.push_back({{"certs"}, std::nullopt});
  if (output == nullptr) return entries;
  for (const NameValue& file : output->files) {
    if (auto path = parsePath("wd/" + file.name)) entries.push_back({std::move(*path), file.value});
  }
  return entries;
}

bool liesIn(std::string_view path, std::string_view folder) {
  return path.starts_with(folder) && (path.size() == folder.size() || path[folder.size()] == '/');
}

}  // namespace batchite::emulator
