#pragma once

#include <memory>
#include <string>
#include <utility>

#include "scheduler/account.hpp"

namespace batchite::scheduler::testing {

using namespace std::chrono_literals;

inline constexpr Time start = std::chrono::sys_days(std::chrono::year(2030) / 1 / 1);

/// Tells one specification from another, as the request that it came from would.
inline Document newDocument() {
  return std::make_shared<char>();
}

/// Of nodes with two cores.
inline PoolSpec poolOf(int dedicated, int slotsPerNode = 1, int lowPriority = 0) {
  return {.configuration = {.size = {"size", "family", 2, 8},
                            .slotsPerNode = slotsPerNode,
                            .document = newDocument()},
          .target = {dedicated, lowPriority}};
}

inline TaskSpec taskOf(std::string id, const std::string& commandLine = "pass",
                       TaskDetails details = {}) {
  return {.id = std::move(id),
          .commandLine = commandLine,
          .details = std::make_shared<const TaskDetails>(std::move(details))};
}

inline std::shared_ptr<const SpecialTask> special(SpecialTask task) {
  return std::make_shared<const SpecialTask>(std::move(task));
}

/// What the tests' command lines do. Any other is run as a process.
inline std::vector<Rule> scripts() {
  return {{.commandLine = "pass", .duration = 10s},
          {.commandLine = "fail", .duration = 10s, .exitCodes = {3}},
          {.commandLine = "flaky", .duration = 10s, .exitCodes = {1, 2, 0}},
          {.commandLine = "long", .duration = 1h},
          {.commandLine = "instant", .duration = 0s}};
}

}  // namespace batchite::scheduler::testing
