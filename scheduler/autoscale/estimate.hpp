#pragma once

#include <cstdint>
#include <limits>
#include <map>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "scheduler/autoscale/parser.hpp"
#include "scheduler/autoscale/samples.hpp"

namespace batchite::autoscale {

inline constexpr double unlimited = std::numeric_limits<double>::infinity();

/// Stands for the pool's present size. A target that can exceed it can grow with every run.
inline constexpr double presentSize = 1e9;

/// What is known where a condition holds.
struct Knowledge {
  double samplePercent = 0;                ///< At least this share of the samples is there.
  std::map<std::string, double> ceilings;  ///< By the spelling of an expression.

  void add(const Knowledge& more);
};

/// What can be said of an expression's value without running the formula.
struct Estimate {
  /// What comparing the value tells about the samples.
  enum class Gauge : std::uint8_t { none, samplePercent, age };

  double low = -unlimited;
  double high = unlimited;
  std::optional<Position> fraction;     ///< Where a fraction arises that nothing rounds.
  std::optional<Position> activeTasks;  ///< Where it reads `$ActiveTasks`.
  bool countsRunningTasks = false;
  bool followsLoad = false;
  bool followsSize = false;
  bool padded = false;    ///< Like `tasks + 3` in `(tasks + 3) / 4`, which rounds up.
  bool temporal = false;  ///< A timestamp or an interval.
  bool mayBeRequeue = false;
  Gauge gauge = Gauge::none;
  Knowledge ifTrue;
  Knowledge ifFalse;

  [[nodiscard]] bool constant() const { return low == high; }
  /// Notes that this value is worked out from `source`.
  void dependOn(const Estimate& source);
};

Estimate estimateNumber(double number, Position at);
Estimate estimateMetric(Metric metric, Position at);
/// A value that is one or the other.
Estimate estimateEither(const Estimate& first, const Estimate& second);
Estimate estimateArithmetic(const Operator& operation, const Estimate& left, const Estimate& right);
Estimate estimateFunction(std::string_view name, Position at, std::span<const Estimate> arguments);

}  // namespace batchite::autoscale
