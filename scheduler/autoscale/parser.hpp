#pragma once

#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "scheduler/autoscale/error.hpp"

namespace batchite::autoscale {

inline constexpr int maxStatements = 100;
/// Bounds the recursion of the parser and of all that walks its trees.
inline constexpr int maxNesting = 100;

struct Operator {
  std::string_view symbol;
  Position at;
};

struct Expression {
  enum class Kind : std::uint8_t {
    number,
    string,
    name,
    call,         ///< `text(operands...)`
    member,       ///< `operands[0].text`
    method,       ///< `operands[0].text(operands[1]...)`
    unary,        ///< One operator and its operand.
    chain,        ///< Operands between operators of one precedence; flat, so any length is safe.
    conditional,  ///< `operands[0] ? operands[1] : operands[2]`
  };

  Kind kind = Kind::number;
  Position at;           ///< Of its own name, literal or first operator.
  Position parenthesis;  ///< Where Azure reports the failure of a call.
  std::string text;
  double number = 0;
  std::vector<Operator> operators;
  std::vector<Expression> operands;
  int height = 0;
};

struct Statement {
  Position at;
  std::string variable;  ///< Empty for a bare expression.
  Expression value;
};

using Program = std::vector<Statement>;

/// Throws a `FormulaError` of kind `syntax` or `tooLong`.
Program parse(std::string_view text);

}  // namespace batchite::autoscale
