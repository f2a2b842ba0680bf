#include <algorithm>
#include <cmath>
#include <cstdint>
#include <cstdio>
#include <map>
#include <optional>
#include <stdexcept>
#include <system_error>
#include <utility>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "base/io/text_file.hpp"
#include "base/io/whole_file.hpp"
#include "base/table.hpp"
#include "base/text.hpp"
#include "emulator/cli/commands.hpp"
#include "scheduler/autoscale/formula.hpp"
#include "scheduler/autoscale/lexer.hpp"
#include "scheduler/autoscale/names.hpp"
#include "scheduler/autoscale/traps.hpp"

namespace batchite::cli {
namespace {

constexpr const char* formulaExamples = R"(Example:
  batchite formula check pool.txt --metric PendingTasks=0,4,12 --target-dedicated 2)";

using autoscale::Metric;
using autoscale::Position;
using autoscale::Readings;
using autoscale::samplePeriod;

/// Each metric's newest samples, oldest first.
using GivenMetrics = std::map<Metric, std::vector<double>>;

/// More than the longest formula takes in any encoding.
constexpr std::size_t maxFormulaFileBytes = std::size_t{64} * 1024;

/// Tabs become spaces, and control characters, which a terminal would obey, question marks.
std::string forTerminal(std::string_view text) {
  std::string result;
  for (const char letter : text) {
    const auto byte = static_cast<unsigned char>(letter);
    if (result.ends_with('\xC2') && byte < 0xA0) {
      result.back() = '?';
    } else if (letter == '\t') {
      result += "    ";
    } else {
      result += byte < ' ' || byte == 0x7F ? '?' : letter;
    }
  }
  return result;
}

[[noreturn]] void refuseCheck(std::string_view message) {
  throw std::invalid_argument(forTerminal(message));
}

/// As UTF-8, with no byte order mark.
std::string readFormula(const std::string& path) {
  std::optional<std::string> text;
  try {
    text = decodeText(readFileOrInput(path, maxFormulaFileBytes));
  } catch (const FileTooLarge& error) {
    return error.start;  // The parser refuses it by its length.
  } catch (const std::system_error& error) {
    refuseCheck(fmt::format("cannot read {}: {}", path, error.code().message()));
  }
  if (!text) {
    refuseCheck(path + " is neither UTF-8 nor UTF-16 with a byte order mark; save it as UTF-8");
  }
  return std::move(*text);
}

Metric metricNamed(std::string_view given) {
  const std::string name = fmt::format("{}{}", given.starts_with('$') ? "" : "$", given);
  for (std::size_t i = 0; i < autoscale::metricCount; ++i) {
    if (equalNoCase(name, autoscale::metricNames.at(i))) return static_cast<Metric>(i);
  }
  if (equalNoCase(name, "$CurrentDedicated")) return Metric::currentDedicatedNodes;
  refuseCheck(fmt::format("--metric: no metric is named '{}'; there are {}", given,
                          fmt::join(autoscale::metricNames, ", ")));
}

GivenMetrics parseMetrics(const std::vector<std::string>& flags) {
  GivenMetrics metrics;
  for (const std::string_view flag : flags) {
    const std::size_t equals = flag.find('=');
    const std::string usage = fmt::format("--metric: '{}' is not NAME=NUMBER[,NUMBER...]", flag);
    if (equals == 0 || equals == std::string_view::npos) refuseCheck(usage);
    std::vector<double>& values = metrics[metricNamed(flag.substr(0, equals))];
    if (!values.empty()) {
      refuseCheck(fmt::format("--metric: {} is given twice", flag.substr(0, equals)));
    }
    for (std::size_t end = equals; end < flag.size();) {
      const std::size_t start = end + 1;
      end = flag.find(',', start);
      const auto value = parseNumber<double>(flag.substr(start, end - start));
      if (!value || !std::isfinite(*value)) refuseCheck(usage);
      values.push_back(*value);
    }
  }
  return metrics;
}

/// The sample `age` places before the newest. Metrics that are not given follow from the rest.
Readings readingsAt(std::size_t age, const GivenMetrics& given, const autoscale::Inputs& inputs) {
  Readings readings;
  for (const auto& [metric, values] : given) {
    readings[metric] = values[values.size() - 1 - std::min(age, values.size() - 1)];
  }
  const auto assume = [&](Metric metric, double value) {
    if (!given.contains(metric)) readings[metric] = value;
  };
  assume(Metric::activeTasks,
         std::max(0.0, readings[Metric::pendingTasks] - readings[Metric::runningTasks]));
  assume(Metric::pendingTasks, readings[Metric::activeTasks] + readings[Metric::runningTasks]);
  assume(Metric::taskSlotsPerNode, 1);
  assume(Metric::currentDedicatedNodes, inputs.targetDedicated);
  assume(Metric::currentLowPriorityNodes, inputs.targetLowPriority);
  const double nodes =
      readings[Metric::currentDedicatedNodes] + readings[Metric::currentLowPriorityNodes];
  assume(Metric::sampleNodeCount, nodes);
  assume(Metric::usableNodeCount, std::max(0.0, nodes - readings[Metric::preemptedNodeCount]));
  return readings;
}

autoscale::SampleHistory imagineHistory(const std::string& length, const GivenMetrics& given,
                                        const autoscale::Inputs& inputs) {
  const auto duration = parseDuration(length.empty() ? "PT1H" : length);
  if (!duration || *duration < Duration::zero()) {
    refuseCheck(fmt::format("--history: '{}' is not an ISO 8601 duration such as PT10M", length));
  }
  // The last sample taken is not visible yet.
  const std::int64_t visible =
      std::clamp<std::int64_t>(*duration / samplePeriod, 1, autoscale::SampleHistory::capacity) - 1;
  for (const auto& [metric, values] : given) {
    if (std::ssize(values) <= std::max<std::int64_t>(visible, 1)) continue;
    refuseCheck(fmt::format("--metric: {} has {} values, but --history has room for {} samples",
                            autoscale::metricNames.at(static_cast<std::size_t>(metric)),
                            values.size(), visible));
  }
  autoscale::SampleHistory history;
  for (std::int64_t i = visible; i > 0; --i) {
    history.add(inputs.now - i * samplePeriod,
                readingsAt(static_cast<std::size_t>(i - 1), given, inputs));
  }
  return history;
}

autoscale::Inputs inputsOf(const std::string& time, int targetDedicated, int targetLowPriority) {
  const auto now = time.empty() ? std::chrono::floor<Duration>(std::chrono::system_clock::now())
                                : parseTime(time);
  if (!now) {
    refuseCheck(
        fmt::format("--time: '{}' is not an ISO 8601 time such as 2025-01-31T08:00:00Z", time));
  }
  if (targetDedicated < 0 || targetLowPriority < 0) {
    refuseCheck("--target-dedicated and --target-low-priority cannot be negative");
  }
  return {.now = *now,
          .targetDedicated = targetDedicated,
          .targetLowPriority = targetLowPriority,
          .random = [] { return 0.5; }};
}

/// The byte at which the character with this index starts.
std::size_t offsetOfCharacter(std::string_view text, int index) {
  const auto* found = std::ranges::find_if(
      text, [&](char byte) { return autoscale::startsCharacter(byte) && index-- <= 0; });
  return static_cast<std::size_t>(found - text.begin());
}

/// The line at `at`, or its nearby part if it is long, over a caret.
std::string excerptAt(std::string_view text, Position at) {
  constexpr int reach = 100;
  for (int line = 1; line < at.line; ++line) text.remove_prefix(text.find('\n') + 1);
  text = text.substr(0, text.find('\n'));
  const std::size_t start = offsetOfCharacter(text, at.column - 1 - reach);
  const std::size_t caret = offsetOfCharacter(text, at.column - 1);
  const std::string before =
      (start > 0 ? "..." : "") + forTerminal(text.substr(start, caret - start));
  std::string_view rest = text.substr(caret);
  if (rest.ends_with('\r')) rest.remove_suffix(1);
  const std::size_t end = offsetOfCharacter(rest, reach);
  return fmt::format("{:5} | {}{}{}\n      | {}^\n", at.line, before,
                     forTerminal(rest.substr(0, end)), end < rest.size() ? "..." : "",
                     std::string(displayWidth(before), ' '));
}

void printFindings(const std::string& path, const std::string& text,
                   const std::optional<autoscale::FormulaError>& error) {
  const auto print = [&](std::string_view severity, Position at, std::string_view message) {
    fmt::print(stderr, "{}:{}:{}: {}: {}\n{}", path == "-" ? "<stdin>" : forTerminal(path), at.line,
               at.column, severity, forTerminal(message),
               text.size() > maxFormulaFileBytes ? "" : excerptAt(text, at));
  };
  const Position errorAt = error ? Position{error->line, error->column} : Position{0, 0};
  if (error) print("error", errorAt, error->reason);
  if (error && (error->kind == autoscale::ErrorKind::syntax ||
                error->kind == autoscale::ErrorKind::tooLong)) {
    return;
  }
  for (const autoscale::Trap& trap : autoscale::findTraps(autoscale::parse(text))) {
    if (trap.kind == autoscale::Trap::Kind::undefinedName && trap.at == errorAt) continue;
    print("warning", trap.at, trap.problem);
    fmt::print(stderr, "      = {}\n", forTerminal(trap.cure));
  }
}

}  // namespace

int checkFormula(CommandLine& line) {
  std::string file;
  std::vector<std::string> metrics;
  std::string time;
  std::string length;
  std::optional<int> dedicated;
  std::optional<int> lowPriority;
  line.footer(formulaExamples);
  line.enter("check", "Check and evaluate a formula");
  line.require("FILE", "The formula; - is standard input", file);
  line.add("--metric", "NAME=V[,V...]", "Its newest samples, oldest first; repeatable", metrics);
  line.add("--time", "ISO8601", "When it is evaluated (default now)", time);
  line.add("--history", "DURATION", "How long samples go back (default PT1H)", length);
  line.add("--target-dedicated", "N", "The target before (default 0)", dedicated);
  line.add("--target-low-priority", "N", "The same, for Spot nodes", lowPriority);
  line.parse();

  autoscale::Inputs inputs = inputsOf(time, dedicated.value_or(0), lowPriority.value_or(0));
  const GivenMetrics given = parseMetrics(metrics);
  const autoscale::SampleHistory history = imagineHistory(length, given, inputs);
  inputs.current = readingsAt(0, given, inputs);
  inputs.history = &history;

  const std::string text = readFormula(file);
  const autoscale::Evaluation result = autoscale::evaluate(text, inputs);
  printFindings(file, text, result.error);
  if (result.error) return 1;

  for (const auto& [name, value] : result.variables) {
    fmt::print("{} = {}\n", name, forTerminal(value));
  }
  fmt::print("\nTarget: {} dedicated, {} low-priority\n", result.targetDedicated,
             result.targetLowPriority);
  return 0;
}

}  // namespace batchite::cli
