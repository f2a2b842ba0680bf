#include "scheduler/autoscale/variables.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include <fmt/format.h>

#include "scheduler/autoscale/names.hpp"

namespace batchite::autoscale {

Variables::Variables(const Inputs& inputs)
    : targets_{{{static_cast<double>(inputs.targetDedicated)},
                {static_cast<double>(inputs.targetLowPriority)}}} {}

std::optional<Value> Variables::find(std::string_view name) const {
  if (const auto found = own_.find(name); found != own_.end()) return found->second;
  if (const auto target = findTarget(name)) return targets_.at(*target).nodes;
  if (name == deallocationVariable) return deallocationValue();
  return std::nullopt;
}

void Variables::assign(std::string_view name, Value value, Position at) {
  if (const auto index = findTarget(name)) {
    const double nodes = numberOf(value, name, at);
    const bool fullName = name == targetNames.at(*index).full;
    if (fullName || !targets_.at(*index).setByFullName) targets_.at(*index) = {nodes, at, fullName};
  } else if (name == deallocationVariable) {
    const auto* word = std::get_if<std::string>(&value);
    const auto option = word != nullptr ? findDeallocation(*word) : std::nullopt;
    if (!option) {
      fail(ErrorKind::invalid, at,
           fmt::format("{} must be requeue, terminate, taskcompletion or retaineddata", name));
    }
    deallocation_ = *option;
  } else if (findMetric(name) || findConstant(name)) {
    fail(ErrorKind::invalid, at, fmt::format("{} is read-only", name));
  } else {
    own_.insert_or_assign(name, std::move(value));
  }
}

Evaluation Variables::results() const {
  Evaluation result{.targetDedicated = wholeTarget(0),
                    .targetLowPriority = wholeTarget(1),
                    .deallocation = deallocation_};
  const auto report = [&](std::string_view name, const Value& value) {
    result.variables.push_back({std::string(name), formatValue(value)});
    if (!result.results.empty()) result.results += ';';
    result.results.append(name).append("=").append(result.variables.back().value);
  };
  for (std::size_t i = 0; i < targets_.size(); ++i) report(targetNames[i].full, targets_[i].nodes);
  report(deallocationVariable, deallocationValue());
  for (const auto& [name, value] : own_) report(name, value);
  return result;
}

Value Variables::deallocationValue() const {
  return std::string(deallocationNames.at(static_cast<std::size_t>(deallocation_)));
}

int Variables::wholeTarget(std::size_t index) const {
  const Target& target = targets_.at(index);
  if (!std::isfinite(target.nodes)) {
    fail(ErrorKind::failed, target.assignedAt,
         fmt::format("{} must be finite, not {}", targetNames.at(index).full,
                     formatValue(target.nodes)));
  }
  return static_cast<int>(std::clamp<double>(target.nodes, 0, maxTarget));
}

}  // namespace batchite::autoscale
