#pragma once

#include <optional>
#include <string>
#include <vector>

#include "base/text.hpp"
#include "scheduler/effects.hpp"

namespace batchite::emulator {

struct NodeOptions {
  std::optional<scheduler::NodeKind> kind;  ///< None for the best that this machine allows.
  // Canonical paths.
  std::vector<std::string> writable;
  ById<std::string> systems;  ///< The root folder that a node agent has in place of this machine's.
};

}  // namespace batchite::emulator
