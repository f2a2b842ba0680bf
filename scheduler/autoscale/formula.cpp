#include "scheduler/autoscale/formula.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <map>
#include <optional>
#include <span>
#include <utility>

#include <fmt/format.h>

#include "scheduler/autoscale/builtins.hpp"
#include "scheduler/autoscale/names.hpp"
#include "scheduler/autoscale/parser.hpp"

namespace batchite::autoscale {
namespace {

/// All the vectors of one run together. Without it, `v = vec(v, v)` doubles with each statement.
constexpr std::size_t maxVectorElements = 500'000;

void checkArity(const Builtin& builtin, std::size_t count, Position at) {
  if (count >= builtin.leastArguments && count <= builtin.mostArguments) return;
  const bool few = count < builtin.leastArguments;
  fail(ErrorKind::invalid, at,
       fmt::format("Too {} arguments: {} takes at {} {}", few ? "few" : "many", builtin.name,
                   few ? "least" : "most", few ? builtin.leastArguments : builtin.mostArguments));
}

/// What a run of a formula can assign: the targets, the deallocation option and its own variables.
class Variables {
 public:
  explicit Variables(const Inputs& inputs)
      : targets_{{{static_cast<double>(inputs.targetDedicated)},
                  {static_cast<double>(inputs.targetLowPriority)}}} {}

  [[nodiscard]] std::optional<Value> find(std::string_view name) const {
    if (const auto found = own_.find(name); found != own_.end()) return found->second;
    if (const auto target = findTarget(name)) return targets_.at(*target).nodes;
    if (name == deallocationVariable) return deallocationValue();
    return std::nullopt;
  }

  /// `name` must outlive this.
  void assign(std::string_view name, Value value, Position at) {
    if (const auto index = findTarget(name)) {
      const double nodes = numberOf(value, name, at);
      const bool fullName = name == targetNames.at(*index).full;
      if (fullName || !targets_.at(*index).setByFullName)
        targets_.at(*index) = {nodes, at, fullName};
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

  /// Fails if a target is not finite.
  [[nodiscard]] Evaluation results() const {
    Evaluation result{.targetDedicated = wholeTarget(0),
                      .targetLowPriority = wholeTarget(1),
                      .deallocation = deallocation_};
    const auto report = [&](std::string_view name, const Value& value) {
      result.variables.push_back({std::string(name), formatValue(value)});
      if (!result.results.empty()) result.results += ';';
      result.results.append(name).append("=").append(result.variables.back().value);
    };
    for (std::size_t i = 0; i < targets_.size(); ++i)
      report(targetNames[i].full, targets_[i].nodes);
    report(deallocationVariable, deallocationValue());
    for (const auto& [name, value] : own_) report(name, value);
    return result;
  }

 private:
  struct Target {
    double nodes = 0;
    Position assignedAt;
    bool setByFullName = false;  ///< The full name wins over the alias, whatever their order.
  };

  [[nodiscard]] Value deallocationValue() const {
    return std::string(deallocationNames.at(static_cast<std::size_t>(deallocation_)));
  }

  [[nodiscard]] int wholeTarget(std::size_t index) const {
    const Target& target = targets_.at(index);
    if (!std::isfinite(target.nodes)) {
      fail(ErrorKind::failed, target.assignedAt,
           fmt::format("{} must be finite, not {}", targetNames.at(index).full,
                       formatValue(target.nodes)));
    }
    return static_cast<int>(std::clamp<double>(target.nodes, 0, maxTarget));
  }

  std::array<Target, 2> targets_;
  Deallocation deallocation_ = Deallocation::requeue;
  std::map<std::string_view, Value> own_;
};

class Evaluator {
 public:
  explicit Evaluator(const Inputs& inputs) : inputs_(&inputs), variables_(inputs) {}

  Evaluation run(const Program& program) {
    try {
      for (const Statement& statement : program) {
        Value value = valueOf(statement.value);
        if (statement.variable.empty()) continue;
        variables_.assign(statement.variable, std::move(value), statement.at);
      }
    } catch (const Stop&) {  // NOLINT(bugprone-empty-catch): what was assigned so far stands.
    }
    return variables_.results();
  }

 private:
  using Kind = Expression::Kind;

  Value valueOf(const Expression& expression) {
    return counted(compute(expression), expression.at);
  }

  Value counted(Value value, Position at) {
    if (const auto* vector = std::get_if<Vector>(&value)) elements_ += vector->size();
    if (elements_ <= maxVectorElements) return value;
    fail(ErrorKind::failed, at,
         fmt::format("The formula handles more than {} vector elements", maxVectorElements));
  }

  bool holds(const Expression& condition, Position at) {
    return numberOf(valueOf(condition), "A condition", at) != 0;
  }

  Value compute(const Expression& expression) {
    const auto& operands = expression.operands;
    switch (expression.kind) {
      case Kind::number: return expression.number;
      case Kind::string: return expression.text;
      case Kind::name: return read(expression);
      case Kind::call: return function(expression);
      case Kind::member: return member(expression);
      case Kind::method: return method(expression);
      case Kind::unary: return applyUnary(expression.operators[0], valueOf(operands[0]));
      case Kind::chain: return chain(expression);
      case Kind::conditional: break;
    }
    return valueOf(operands[holds(operands[0], expression.at) ? 1 : 2]);
  }

  [[nodiscard]] Value read(const Expression& name) const {
    if (auto value = variables_.find(name.text)) return std::move(*value);
    if (auto value = findConstant(name.text)) return std::move(*value);
    if (const auto metric = findMetric(name.text)) return readMetric(*metric, *inputs_);
    fail(ErrorKind::invalid, name.at, "Undefined symbol: " + name.text);
  }

  Value chain(const Expression& expression) {
    const std::string_view symbol = expression.operators[0].symbol;
    if (symbol == "&&" || symbol == "||") {
      const bool decisive = symbol == "||";
      for (const Expression& operand : expression.operands) {
        if (holds(operand, operand.at) == decisive) return static_cast<double>(decisive);
      }
      return static_cast<double>(!decisive);
    }
    Value left = valueOf(expression.operands[0]);
    for (std::size_t i = 0; i < expression.operators.size(); ++i) {
      const Operator& operation = expression.operators[i];
      left =
          counted(applyBinary(operation, left, valueOf(expression.operands[i + 1])), operation.at);
    }
    return left;
  }

  Value member(const Expression& expression) {
    const Value object = valueOf(expression.operands[0]);
    if (const auto* time = std::get_if<Time>(&object)) {
      if (const auto part = memberOf(*time, expression.text)) return *part;
    }
    fail(ErrorKind::invalid, expression.at,
         fmt::format("A {} has no member {}", typeName(object), expression.text));
  }

  Value function(const Expression& call) {
    const Builtin* builtin = findBuiltin(functions(), call.text);
    if (builtin == nullptr) fail(ErrorKind::invalid, call.at, "Undefined function: " + call.text);
    return invoke(*builtin, call.parenthesis, call.operands, {});
  }

  Value method(const Expression& call) {
    const Expression& object = call.operands[0];
    const auto metric = object.kind == Kind::name ? findMetric(object.text) : std::nullopt;
    if (!metric) {
      fail(ErrorKind::invalid, call.parenthesis,
           fmt::format("A {} has no method {}", typeName(valueOf(object)), call.text));
    }
    const Builtin* builtin = findBuiltin(sampleMethods(), call.text);
    if (builtin == nullptr) {
      fail(ErrorKind::invalid, call.parenthesis, "Undefined method: " + call.text);
    }
    return invoke(*builtin, call.parenthesis, std::span(call.operands).subspan(1), *metric);
  }

  Value invoke(const Builtin& builtin, Position at, std::span<const Expression> arguments,
               Metric metric) {
    checkArity(builtin, arguments.size(), at);
    Call call{.name = builtin.name, .at = at, .inputs = inputs_, .metric = metric};
    call.arguments.reserve(arguments.size());
    for (const Expression& argument : arguments) call.arguments.push_back(valueOf(argument));
    return builtin.run(call);
  }

  const Inputs* inputs_;
  Variables variables_;
  std::size_t elements_ = 0;
};

}  // namespace

Evaluation evaluate(std::string_view text, const Inputs& inputs) {
  try {
    return Evaluator(inputs).run(parse(text));
  } catch (const FormulaError& error) {
    Evaluation unchanged = Variables(inputs).results();
    unchanged.error = error;
    return unchanged;
  }
}

}  // namespace batchite::autoscale
