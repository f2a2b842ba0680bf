#pragma once

#include <string_view>

#include "scheduler/autoscale/formula.hpp"

namespace batchite::autoscale {

/// Both count from 1; the column is in characters.
struct Position {
  int line = 1;
  int column = 1;

  auto operator<=>(const Position&) const = default;
};

using ErrorKind = FormulaError::Kind;

[[noreturn]] inline void fail(ErrorKind kind, Position at, std::string_view text) {
  throw FormulaError(kind, at.line, at.column, text);
}

}  // namespace batchite::autoscale
