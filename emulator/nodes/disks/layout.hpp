#pragma once

#include <array>
#include <cstddef>
#include <functional>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "api/ports/node_files.hpp"
#include "scheduler/effects.hpp"

namespace batchite::emulator {

/// Where a node has its root on Azure, and on a machine.
inline constexpr std::string_view azureNodeRoot = "/mnt/batch/tasks";

/// What every disk starts with, parents first.
inline constexpr std::array standardFolders{
    "applications", "fsmounts", "shared", "startup", "volatile", "volatile/startup", "workitems"};

inline constexpr unsigned filePermissions = 0644;
inline constexpr unsigned folderPermissions = 0755;

/// How far below a disk's root files are served.
inline constexpr std::size_t maxPathDepth = 100;

/// The names along a path.
using PathNames = std::vector<std::string>;

/// Whether `path` is `folder`, or lies in it.
bool liesIn(std::string_view path, std::string_view folder);

/// Cuts at each slash, and drops empty names and `.`.
PathNames splitPath(std::string_view path);

/// As `splitPath`, but nothing for a path that cannot exist: with `..` or NUL, or too deep.
std::optional<PathNames> parsePath(std::string_view path);

struct TaskEntry {
  PathNames path;                           ///< From the task directory. Never empty.
  std::optional<std::string_view> content;  ///< Points into the output. None for a folder.
};

/// What a fresh task directory holds. The folders above a simulated file are implied.
std::vector<TaskEntry> taskEntries(scheduler::OperatingSystem os,
                                   const scheduler::SimulatedOutput* output);

/// Removes a directory whole, by `remove(path, recursive)`, and then those above it that are left
/// empty, up to but not including the top one, `workitems`.
void removeAndPrune(PathNames path,
                    const std::function<api::Removal(const PathNames&, bool)>& remove);

}  // namespace batchite::emulator
