#pragma once

#include <compare>
#include <cstdint>
#include <stdexcept>
#include <string>
#include <string_view>

#include <fmt/format.h>

namespace batchite::autoscale {

struct FormulaError : std::runtime_error {
  enum class Kind : std::uint8_t {
    syntax,
    tooLong,           ///< In characters or statements.
    invalid,           ///< Wrong whatever the samples: an unknown name, a wrong type or arity.
    failed,            ///< Wrong for these samples: an index out of range, an infinite target.
    insufficientData,  ///< Too few samples in a window.
  };

  /// `what()` is Azure's form: `Line 1, Col 5: text`.
  FormulaError(Kind kind, int line, int column, std::string_view text)
      : std::runtime_error(fmt::format("Line {}, Col {}: {}", line, column, text)),
        kind(kind),
        line(line),
        column(column),
        reason(text) {}

  Kind kind;
  int line;
  int column;          ///< In characters.
  std::string reason;  ///< The text without the position.
};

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
