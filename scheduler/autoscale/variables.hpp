#pragma once

#include <array>
#include <map>
#include <optional>
#include <string_view>

#include "scheduler/autoscale/evaluation.hpp"
#include "scheduler/autoscale/value.hpp"

namespace batchite::autoscale {

/// What a run of a formula can assign: the targets, the deallocation option and its own variables.
class Variables {
 public:
  explicit Variables(const Inputs& inputs);

  [[nodiscard]] std::optional<Value> find(std::string_view name) const;
  /// `name` must outlive this.
  void assign(std::string_view name, Value value, Position at);

  /// Fails if a target is not finite.
  [[nodiscard]] Evaluation results() const;

 private:
  struct Target {
    double nodes = 0;
    Position assignedAt;
    bool setByFullName = false;  ///< The full name wins over the alias, whatever their order.
  };

  [[nodiscard]] Value deallocationValue() const;
  [[nodiscard]] int wholeTarget(std::size_t index) const;

  std::array<Target, 2> targets_;
  Deallocation deallocation_ = Deallocation::requeue;
  std::map<std::string_view, Value> own_;
};

}  // namespace batchite::autoscale
