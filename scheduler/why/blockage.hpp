#pragma once

#include <cstddef>
#include <cstdint>
#include <optional>
#include <string>
#include <unordered_map>

#include "scheduler/tasks/dependencies.hpp"
#include "scheduler/why/explanations.hpp"

namespace batchite::scheduler::why {

/// Where a blocked task's dependencies lead in the end.
struct Blockage {
  Cause code = Cause::dependencyPending;
  const Task* dependent = nullptr;  ///< The task that names `dependency`.
  Dependency dependency;
  const Task* culprit = nullptr;  ///< The task that `dependency` names; null if it is missing.
};

std::string idOf(const Dependency& dependency);

/// Follows dependencies through one job, visiting each task once however many lead to it. It
/// prefers a dependency that can never be satisfied to one that is only unfinished.
class BlockageTracer {
 public:
  explicit BlockageTracer(const Job& job) : job_(job) {}

  /// For a task that waits for a dependency.
  Blockage trace(const Task& blocked);

 private:
  const Task* find(const Dependency& dependency);

  const Job& job_;
  /// The number of tasks times the width of their ranges can be billions. Once this budget is
  /// spent, only each task's first dependency is followed, which still gives a true answer.
  std::size_t lookupsLeft_ = 500'000;
  std::unordered_map<const Task*, std::optional<Blockage>> traced_;  ///< Empty while on the path.
  std::optional<std::unordered_map<std::int64_t, const Task*>> byNumber_;
};

}  // namespace batchite::scheduler::why
