#include "scheduler/autoscale/estimate.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>
#include <utility>

#include "scheduler/autoscale/names.hpp"

namespace batchite::autoscale {
namespace {

using Limits = std::pair<double, double>;

Limits limitsOfProduct(Limits left, Limits right) {
  const auto times = [](double a, double b) { return a == 0 || b == 0 ? 0 : a * b; };
  return std::minmax({times(left.first, right.first), times(left.first, right.second),
                      times(left.second, right.first), times(left.second, right.second)});
}

Limits limitsOf(char symbol, const Estimate& left, const Estimate& right) {
  if (symbol == '+') return {left.low + right.low, left.high + right.high};
  if (symbol == '-') return {left.low - right.high, left.high - right.low};
  if (symbol == '*') return limitsOfProduct({left.low, left.high}, {right.low, right.high});
  if (right.low <= 0) return {-unlimited, unlimited};
  if (right.constant()) return {left.low / right.low, left.high / right.low};
  return limitsOfProduct({left.low, left.high}, {1 / right.high, 1 / right.low});
}

bool varies(const Estimate& value) {
  return value.followsLoad || value.followsSize;
}

/// Rounding down a share of the pool's size is a deliberate way to shrink the pool to nothing.
bool isShareOfSize(const Estimate& value) {
  return value.followsSize && !value.followsLoad && value.high < presentSize;
}

/// Whether `value + offset` is the usual way to round `value`.
bool roundsBy(const Estimate& value, const Estimate& offset) {
  return value.fraction && offset.constant() && offset.low >= 0.5;
}

std::optional<Position> fractionOf(const Operator& operation, const Estimate& left,
                                   const Estimate& right) {
  if (operation.symbol == "+" && (roundsBy(left, right) || roundsBy(right, left))) return {};
  if (operation.symbol == "/" && (right.low != 1 || right.high != 1)) {
    return left.padded ? std::nullopt : std::optional(operation.at);
  }
  return left.fraction ? left.fraction : right.fraction;
}

Estimate estimateRounding(std::string_view name, Estimate value) {
  for (double* limit : {&value.low, &value.high}) {
    *limit = name == "ceil"    ? std::ceil(*limit)
             : name == "floor" ? std::floor(*limit)
                               : std::round(*limit);
  }
  value.fraction.reset();
  return value;
}

}  // namespace

void Knowledge::add(const Knowledge& more) {
  samplePercent = std::max(samplePercent, more.samplePercent);
  for (const auto& [spelling, ceiling] : more.ceilings) {
    double& known = ceilings.try_emplace(spelling, ceiling).first->second;
    known = std::min(known, ceiling);
  }
}

void Estimate::dependOn(const Estimate& source) {
  if (!activeTasks) activeTasks = source.activeTasks;
  countsRunningTasks |= source.countsRunningTasks;
  followsLoad |= source.followsLoad;
  followsSize |= source.followsSize;
}

Estimate estimateNumber(double number, Position at) {
  return {.low = number,
          .high = number,
          .fraction = number == std::floor(number) ? std::nullopt : std::optional(at)};
}

Estimate estimateMetric(Metric metric, Position at) {
  if (countsNodes(metric)) return {.low = 0, .high = presentSize, .followsSize = true};
  if (metric == Metric::taskSlotsPerNode) return {.low = 1, .high = 256};
  return {.low = 0,
          .high = metric == Metric::cpuPercent ? 100 : unlimited,
          .activeTasks = metric == Metric::activeTasks ? std::optional(at) : std::nullopt,
          .countsRunningTasks = metric == Metric::runningTasks || metric == Metric::pendingTasks,
          .followsLoad = true};
}

Estimate estimateEither(const Estimate& first, const Estimate& second) {
  Estimate result = first;
  result.dependOn(second);
  result.low = std::min(first.low, second.low);
  result.high = std::max(first.high, second.high);
  if (!result.fraction) result.fraction = second.fraction;
  result.padded |= second.padded;
  result.mayBeRequeue |= second.mayBeRequeue;
  result.gauge = std::max(first.gauge, second.gauge);
  return result;
}

Estimate estimateArithmetic(const Operator& operation, const Estimate& left,
                            const Estimate& right) {
  const char symbol = operation.symbol.front();
  Estimate result{.temporal = left.temporal || right.temporal};
  result.dependOn(left);
  result.dependOn(right);
  std::tie(result.low, result.high) = limitsOf(symbol, left, right);
  if (result.constant()) {
    result.fraction = estimateNumber(result.low, operation.at).fraction;
  } else if (!isShareOfSize(result)) {
    result.fraction = fractionOf(operation, left, right);
  }
  result.padded = (symbol == '+' && (varies(left) != varies(right) || right.padded)) ||
                  ((symbol == '+' || symbol == '-') && left.padded);
  if (std::max(left.gauge, right.gauge) != Estimate::Gauge::none)
    result.gauge = Estimate::Gauge::age;
  return result;
}

Estimate estimateFunction(std::string_view name, Position at, std::span<const Estimate> arguments) {
  if (name == "time") {
    // Formulas compare the clock with a fixed time to learn the pool's age.
    return {.temporal = true,
            .gauge = arguments.empty() ? Estimate::Gauge::none : Estimate::Gauge::age};
  }
  if (name == "rand") return {.low = 0, .high = 1, .fraction = at};
  // `stop()` has no value, so it widens no range.
  if (arguments.empty()) return {.low = unlimited, .high = -unlimited};
  if (name == "val" || name == "percentile") return arguments[0];
  if (name == "ceil" || name == "floor" || name == "round") {
    return estimateRounding(name, arguments[0]);
  }
  if (name == "len") {
    return {.low = 0, .high = SampleHistory::capacity, .gauge = Estimate::Gauge::age};
  }

  Estimate result = arguments[0];
  for (const Estimate& argument : arguments.subspan(1)) {
    const Estimate before = std::exchange(result, estimateEither(result, argument));
    if (name == "min") result.high = std::min(before.high, argument.high);
    if (name == "max") result.low = std::max(before.low, argument.low);
    if (name == "sum") std::tie(result.low, result.high) = limitsOf('+', before, argument);
  }
  // `avg` is left out: the mean of a steady load is a whole number, so its fraction only delays a
  // node.
  if (name == "lg" || name == "ln" || name == "log" || name == "std" || name == "norm") {
    result.low = -unlimited;
    result.fraction = at;
  }
  return result;
}

}  // namespace batchite::autoscale
