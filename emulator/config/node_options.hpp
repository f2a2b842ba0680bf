#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/text.hpp"
#include "scheduler/effects.hpp"

namespace batchite::emulator {

/// Starts a system that is a local container image, and not a folder.
inline constexpr std::string_view imagePrefix = "image:";

struct NodeOptions {
  std::optional<scheduler::NodeKind> kind;  ///< None for the best that this machine allows.
  // Canonical paths.
  std::vector<std::string> writable;
  ById<std::string> systems;  ///< The root folder that a node agent has in place of this machine's.
};

}  // namespace batchite::emulator
