#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "scheduler/transfers.hpp"

namespace batchite::emulator {

// In a variable's value, these marks replace the node's root and the slashes below it, so that cmd
// reads neither as syntax. The real root may hold a blank, and a slash would start a switch.
inline constexpr char rootMark = '\x01';
inline constexpr char slashMark = '\x02';

/// Whether it starts as `S:\` or `S:/` does.
bool startsWithDrive(std::string_view text);
/// Whether it starts with a drive, or with the node's root.
bool startsWithPlace(std::string_view text);

/// Where the paths of a Windows node lead on this one.
struct WindowsPaths {
  const std::string& root;
  const std::vector<scheduler::Mount>& mounts;

  /// Absolute, or starting with `./`. Throws `LaunchError` for a place that the node lacks.
  [[nodiscard]] std::string local(std::string_view path) const;
  /// Translates the paths in a text that start at a place of the node, and leaves the rest.
  [[nodiscard]] std::string localWithin(std::string_view text) const;
  /// The letter of the mounted drive that the path starts with, in lower case, or else 0.
  [[nodiscard]] char mountedDrive(std::string_view path) const;

  [[nodiscard]] std::string marked(std::string_view value) const;
  [[nodiscard]] std::string unmarked(std::string_view text) const;
};

}  // namespace batchite::emulator
