#pragma once

#include "scheduler/autoscale/parser.hpp"
#include "scheduler/autoscale/value.hpp"

namespace batchite::autoscale {

Value applyUnary(const Operator& operation, const Value& operand);

/// Arithmetic and comparison. `&&` and `||` short-circuit, so they are the evaluator's.
Value applyBinary(const Operator& operation, const Value& left, const Value& right);

}  // namespace batchite::autoscale
