#pragma once

#include <algorithm>
#include <chrono>
#include <cstdint>
#include <string>
#include <string_view>
#include <utility>

#include <fmt/format.h>

#include "scheduler/why/explanations.hpp"

namespace batchite::scheduler::why {

/// `1 node`, `2 nodes`.
inline std::string counted(std::int64_t count, std::string_view noun) {
  return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

/// `in PT5M`: the form that advancing the clock takes, and rounded up so that doing so is enough.
inline std::string dueIn(const Account& account, Time due) {
  return "in " + formatDuration(std::chrono::ceil<std::chrono::seconds>(due - account.now()));
}

inline std::string asSentence(const std::string& text) {
  return text.ends_with('.') ? text : text + '.';
}

/// `Code (message; detail)`. A detail that is one word, such as a path, comes with its name.
inline std::string describe(const Problem& problem) {
  std::string text = problem.code + " (" + problem.message;
  for (const auto& [name, value] : problem.details) {
    if (value == problem.advice) continue;  // That is given as the cure.
    text +=
        value.find(' ') == std::string::npos ? fmt::format("; {} {}", name, value) : "; " + value;
  }
  return text + ')';
}

/// What follows the name of a command that has failed.
inline std::string howItFailed(const Execution& execution) {
  if (execution.failure->code == "FailureExitCode") {
    return fmt::format("exited with code {}", *execution.exitCode);
  }
  return "failed with " + describe(*execution.failure);
}

/// The cure for a command that has failed: the usual one, unless its node gave a better.
inline std::string cureFor(const Execution& execution, const std::string& usual) {
  const bool isAdvised = execution.failure && !execution.failure->advice.empty();
  return isAdvised ? execution.failure->advice : usual;
}

inline void sortByUrgency(Explanations& explanations) {
  std::ranges::stable_sort(explanations, {}, &Explanation::outlook);
}

}  // namespace batchite::scheduler::why
