#include "scheduler/autoscale/traps.hpp"

#include <algorithm>
#include <map>
#include <utility>

#include <fmt/format.h>

#include "scheduler/autoscale/builtins.hpp"
#include "scheduler/autoscale/estimate.hpp"
#include "scheduler/autoscale/names.hpp"

namespace batchite::autoscale {
namespace {

/// Equal for expressions that are written alike.
std::string spell(const Expression& expression) {
  std::string text = fmt::format("({}{}", expression.text, expression.number);
  for (const Operator& operation : expression.operators) text += operation.symbol;
  for (const Expression& operand : expression.operands) text += spell(operand);
  return text + ')';
}

/// What follows from `lesser <= greater`.
Knowledge knowingOrder(const Expression& lesserText, const Estimate& lesser,
                       const Estimate& greater) {
  Knowledge known{.ceilings = {{spell(lesserText), greater.high}}};
  if (greater.gauge == Estimate::Gauge::samplePercent) known.samplePercent = lesser.low;
  // A formula that tests the pool's age is assumed to guard against missing samples.
  if (std::max(lesser.gauge, greater.gauge) == Estimate::Gauge::age) known.samplePercent = 100;
  return known;
}

bool isStop(const Expression& expression) {
  return expression.kind == Expression::Kind::call && expression.text == "stop";
}

/// Walks every branch of a formula with estimates in place of values.
class TrapFinder {
 public:
  std::vector<Trap> run(const Program& program) {
    variables_[deallocationVariable] = {.mayBeRequeue = true};
    std::map<std::string_view, Position> assignedTargets;
    for (const Statement& statement : program) {
      const std::string_view name = fullName(statement.variable);
      variables_[name] = estimate(statement.value);
      if (findTarget(name)) assignedTargets[name] = statement.at;
    }
    for (const auto& [name, at] : assignedTargets) checkTarget(name, at);
    if (assignedTargets.empty()) {
      warn(Trap::Kind::noTarget, {}, "The formula sets no target, so the pool keeps its size",
           "Assign $TargetDedicatedNodes or $TargetLowPriorityNodes, spelt exactly so");
    }
    std::ranges::stable_sort(traps_, {}, &Trap::at);
    return std::move(traps_);
  }

 private:
  using Kind = Expression::Kind;

  static std::string_view fullName(std::string_view name) {
    const auto target = findTarget(name);
    return target ? targetNames.at(*target).full : name;
  }

  void warn(Trap::Kind kind, Position at, std::string problem, std::string cure) {
    const auto same = [&](const Trap& trap) { return trap.kind == kind && trap.at == at; };
    if (std::ranges::any_of(traps_, same)) return;
    traps_.push_back({kind, at, std::move(problem), std::move(cure)});
  }

  void undefined(const std::string& name, Position at) {
    warn(Trap::Kind::undefinedName, at, name + " is not defined, so a run that gets here fails",
         "Check the spelling: letter case and $ are part of a name");
  }

  void checkTarget(std::string_view name, Position at) {
    const Estimate& target = variables_[name];
    if (target.high > presentSize) {
      warn(Trap::Kind::noUpperBound, at,
           fmt::format("{} has no upper bound, so only the quota limits the cost", name),
           "Cap it with min(..., maxNodes)");
    }
    if (target.fraction) {
      warn(Trap::Kind::fractionalTarget, *target.fraction,
           fmt::format("This can make {} a fraction, which is cut down: 0.9 gives no node", name),
           "Round it with ceil(...), or with floor(...) if that is meant");
    }
    if (target.activeTasks && !target.countsRunningTasks &&
        variables_[deallocationVariable].mayBeRequeue) {
      warn(
          Trap::Kind::requeuesRunningTasks, *target.activeTasks,
          "$ActiveTasks leaves out running tasks, so the pool shrinks under them and requeues them",
          "Scale on $PendingTasks, or set $NodeDeallocationOption = taskcompletion");
    }
  }

  void checkWindow(const Expression& call, std::span<const Estimate> arguments) {
    if (arguments.empty() || !arguments.front().temporal) return;
    const double wanted =
        arguments.back().temporal ? defaultSamplePercent : std::min(arguments.back().high, 100.0);
    if (known_.samplePercent >= wanted) return;
    warn(Trap::Kind::unguardedWindow, call.parenthesis,
         fmt::format("With under {:g}% of this window's samples, as on a new pool, the whole "
                     "formula fails",
                     wanted),
         fmt::format("Guard it: {}.GetSamplePercent(window) < {:g} ? fallback : ...",
                     call.operands[0].text, wanted));
  }

  Estimate estimate(const Expression& expression) {
    Estimate result = compute(expression);
    if (known_.ceilings.empty()) return result;
    const auto ceiling = known_.ceilings.find(spell(expression));
    if (ceiling != known_.ceilings.end()) result.high = std::min(result.high, ceiling->second);
    return result;
  }

  Estimate estimateKnowing(const Knowledge& more, const Expression& expression) {
    Knowledge before = known_;
    known_.add(more);
    Estimate result = estimate(expression);
    known_ = std::move(before);
    return result;
  }

  std::vector<Estimate> estimateAll(std::span<const Expression> expressions) {
    std::vector<Estimate> all;
    for (const Expression& expression : expressions) all.push_back(estimate(expression));
    return all;
  }

  Estimate compute(const Expression& expression) {
    switch (expression.kind) {
      case Kind::number: return estimateNumber(expression.number, expression.at);
      case Kind::string: return {.mayBeRequeue = expression.text == "requeue"};
      case Kind::name: return read(expression);
      case Kind::call: return function(expression);
      case Kind::member: estimate(expression.operands[0]); return {.low = 0, .high = 9999};
      case Kind::method: return method(expression);
      case Kind::unary: return unary(expression);
      case Kind::chain: return chain(expression);
      case Kind::conditional: break;
    }
    return conditional(expression);
  }

  Estimate read(const Expression& name) {
    const auto variable = variables_.find(fullName(name.text));
    if (variable != variables_.end()) return variable->second;
    if (findTarget(name.text)) return estimateMetric(Metric::currentDedicatedNodes, name.at);
    if (const auto metric = findMetric(name.text)) return estimateMetric(*metric, name.at);
    if (findDeallocation(name.text)) return {.mayBeRequeue = name.text == "requeue"};
    if (findConstant(name.text)) return {.temporal = true};
    undefined(name.text, name.at);
    return estimateNumber(1, name.at);  // A harmless stand-in, so that one mistake warns once.
  }

  Estimate function(const Expression& call) {
    if (findBuiltin(functions(), call.text) == nullptr) undefined(call.text, call.at);
    return estimateFunction(call.text, call.at, estimateAll(call.operands));
  }

  Estimate method(const Expression& call) {
    if (findBuiltin(sampleMethods(), call.text) == nullptr) undefined(call.text, call.parenthesis);
    const std::vector<Estimate> operands = estimateAll(call.operands);
    if (call.text == "GetSamplePeriod") return {.temporal = true};
    if (call.text == "HistoryBeginTime") return {.temporal = true, .gauge = Estimate::Gauge::age};
    if (call.text == "Count") {
      return {.low = 0, .high = SampleHistory::capacity, .gauge = Estimate::Gauge::age};
    }
    if (call.text == "GetSamplePercent") {
      return {.low = 0, .high = 100, .gauge = Estimate::Gauge::samplePercent};
    }
    if (call.text == "GetSample") checkWindow(call, std::span(operands).subspan(1));
    return operands[0];
  }

  Estimate unary(const Expression& expression) {
    const Operator& operation = expression.operators[0];
    const Estimate operand = estimate(expression.operands[0]);
    if (operation.symbol == "-") {
      return estimateArithmetic(operation, estimateNumber(0, operation.at), operand);
    }
    Estimate result{.low = 0, .high = 1, .ifTrue = operand.ifFalse, .ifFalse = operand.ifTrue};
    result.dependOn(operand);
    return result;
  }

  Estimate chain(const Expression& expression) {
    const std::string_view symbol = expression.operators[0].symbol;
    if (symbol == "&&" || symbol == "||") return logical(expression, symbol == "&&");
    if (symbol.find_first_of("<>=") != std::string_view::npos) return comparison(expression);
    Estimate left = estimate(expression.operands[0]);
    for (std::size_t i = 0; i < expression.operators.size(); ++i) {
      left =
          estimateArithmetic(expression.operators[i], left, estimate(expression.operands[i + 1]));
    }
    return left;
  }

  Estimate logical(const Expression& expression, bool all) {
    Estimate result{.low = 0, .high = 1};
    Knowledge& undecided = all ? result.ifTrue : result.ifFalse;
    for (const Expression& operand : expression.operands) {
      const Estimate next = estimateKnowing(undecided, operand);
      result.dependOn(next);
      undecided.add(all ? next.ifTrue : next.ifFalse);
    }
    return result;
  }

  Estimate comparison(const Expression& expression) {
    const std::vector<Estimate> sides = estimateAll(expression.operands);
    Estimate result{.low = 0, .high = 1};
    for (const Estimate& side : sides) result.dependOn(side);
    if (sides.size() > 2) return result;

    const std::string_view symbol = expression.operators[0].symbol;
    result.ifTrue = knowingOrder(expression.operands[0], sides[0], sides[1]);
    result.ifFalse = knowingOrder(expression.operands[1], sides[1], sides[0]);
    if (symbol == "==" || symbol == "!=") {
      result.ifTrue.add(result.ifFalse);
      result.ifFalse.ceilings.clear();
      // Only a test of age, such as `Count() == 0`, says anything when the sides differ.
      if (std::max(sides[0].gauge, sides[1].gauge) != Estimate::Gauge::age) result.ifFalse = {};
    }
    if (symbol.starts_with('>') || symbol == "!=") std::swap(result.ifTrue, result.ifFalse);
    return result;
  }

  Estimate conditional(const Expression& expression) {
    const auto& operands = expression.operands;
    const Estimate condition = estimate(operands[0]);
    const Estimate chosen = estimateKnowing(condition.ifTrue, operands[1]);
    Estimate result = estimateEither(chosen, estimateKnowing(condition.ifFalse, operands[2]));
    result.dependOn(condition);
    // `test ? 1 : 0` is the test again, and guards as it does.
    if (operands[2].kind == Kind::number && operands[2].number == 0) {
      result.ifTrue.add(condition.ifTrue);
    }
    if (chosen.constant() && chosen.low != 0) result.ifFalse.add(condition.ifFalse);
    if (isStop(operands[1])) known_.add(condition.ifFalse);
    if (isStop(operands[2])) known_.add(condition.ifTrue);
    return result;
  }

  std::map<std::string_view, Estimate> variables_;
  Knowledge known_;
  std::vector<Trap> traps_;
};

}  // namespace

std::vector<Trap> findTraps(const Program& program) {
  return TrapFinder().run(program);
}

}  // namespace batchite::autoscale
