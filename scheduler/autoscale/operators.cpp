#include <fmt/format.h>

#include "scheduler/autoscale/builtins.hpp"

namespace batchite::autoscale {
namespace {

template <class Number>
Number calculate(char symbol, Number left, Number right) {
  switch (symbol) {
    case '+': return left + right;
    case '-': return left - right;
    case '*': return left * right;
    default: return left / right;
  }
}

/// Azure's table of arithmetic, an overload for each row. What it lacks gives nothing.
struct Arithmetic {
  using Result = std::optional<Value>;

  char symbol;
  Position at;

  Result operator()(double left, double right) const { return calculate(symbol, left, right); }

  Result operator()(Vector left, double right) const {
    for (double& element : left) element = calculate(symbol, element, right);
    return left;
  }

  Result operator()(Vector left, const Vector& right) const {
    if (left.size() != right.size()) {
      fail(ErrorKind::failed, at,
           fmt::format("The vectors differ in length: {} and {}", left.size(), right.size()));
    }
    for (std::size_t i = 0; i < left.size(); ++i) left[i] = calculate(symbol, left[i], right[i]);
    return left;
  }

  Result operator()(double left, Duration right) const {
    return symbol == '*' ? (*this)(right, left) : std::nullopt;
  }

  Result operator()(Duration left, double right) const {
    if (symbol != '*' && symbol != '/') return std::nullopt;
    return checkedInterval(calculate<long double>(symbol, left.count(), right), at);
  }

  Result operator()(Duration left, Duration right) const {
    if (symbol != '+' && symbol != '-') return std::nullopt;
    return checkedInterval(calculate(symbol, left.count(), right.count()), at);
  }

  Result operator()(Duration left, Time right) const { return (*this)(right, left); }

  Result operator()(Time left, Duration right) const {
    if (symbol != '+') return std::nullopt;
    return checkedTime(left + right, at);
  }

  Result operator()(Time left, Time right) const {
    if (symbol != '-') return std::nullopt;
    return left - right;
  }

  Result operator()(const auto& /*left*/, const auto& /*right*/) const { return std::nullopt; }
};

std::optional<Value> compareValues(std::string_view symbol, const Value& left, const Value& right) {
  if (left.index() != right.index() || std::holds_alternative<Vector>(left)) return std::nullopt;
  const bool holds = symbol == "<"    ? left < right
                     : symbol == "<=" ? left <= right
                     : symbol == ">"  ? left > right
                     : symbol == ">=" ? left >= right
                     : symbol == "==" ? left == right
                                      : left != right;
  return holds ? 1.0 : 0.0;
}

}  // namespace

Value applyUnary(const Operator& operation, const Value& operand) {
  const bool negate = operation.symbol == "-";
  if (const auto* number = std::get_if<double>(&operand)) {
    return negate ? -*number : static_cast<double>(*number == 0);
  }
  if (negate && std::holds_alternative<Duration>(operand)) return -std::get<Duration>(operand);
  fail(ErrorKind::invalid, operation.at,
       fmt::format("Operator {} does not apply to a {}", operation.symbol, typeName(operand)));
}

Value applyBinary(const Operator& operation, const Value& left, const Value& right) {
  const auto [symbol, at] = operation;
  std::optional<Value> result = symbol.find_first_of("+-*/") == 0
                                    ? std::visit(Arithmetic{symbol.front(), at}, left, right)
                                    : compareValues(symbol, left, right);
  if (result) return std::move(*result);
  fail(ErrorKind::invalid, at,
       fmt::format("Operator {} does not apply to a {} and a {}", symbol, typeName(left),
                   typeName(right)));
}

}  // namespace batchite::autoscale
