#pragma once

#include <algorithm>
#include <cstddef>
#include <span>
#include <string_view>
#include <vector>

#include "scheduler/autoscale/evaluation.hpp"
#include "scheduler/autoscale/parser.hpp"
#include "scheduler/autoscale/value.hpp"

// What the language has built in: operators, functions, and the methods of metrics.

namespace batchite::autoscale {

/// The percentage of a window's samples that `GetSample` demands when it is given none.
inline constexpr double defaultSamplePercent = 70;

struct Call {
  std::string_view name;
  Position at;
  std::vector<Value> arguments;
  const Inputs* inputs = nullptr;
  Metric metric{};  ///< The object of a sample method.
};

struct Builtin {
  std::string_view name;
  std::size_t leastArguments;
  std::size_t mostArguments;
  Value (*run)(const Call& call);
};

/// Thrown by `stop()`.
struct Stop {};

Value applyUnary(const Operator& operation, const Value& operand);
/// Arithmetic and comparison. `&&` and `||` short-circuit, so they are the evaluator's.
Value applyBinary(const Operator& operation, const Value& left, const Value& right);

std::span<const Builtin> functions();
std::span<const Builtin> sampleMethods();

/// Null for an unknown name.
inline const Builtin* findBuiltin(std::span<const Builtin> builtins, std::string_view name) {
  const auto found = std::ranges::find(builtins, name, &Builtin::name);
  return found == builtins.end() ? nullptr : &*found;
}

/// What a metric reads as when it is used as a number.
double readMetric(Metric metric, const Inputs& inputs);

}  // namespace batchite::autoscale
