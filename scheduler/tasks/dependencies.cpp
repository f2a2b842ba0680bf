#include "scheduler/tasks/dependencies.hpp"

#include <algorithm>
#include <iterator>
#include <optional>
#include <string>
#include <utility>

#include <fmt/format.h>

namespace batchite::scheduler {
namespace {

/// Consecutive numbers, such as 8 to 15. `size` is a power of two, and `first` a multiple of it.
struct Block {
  std::int64_t first = 0;
  std::int64_t size = 1;

  [[nodiscard]] Block doubled() const { return {first & -(2 * size), 2 * size}; }
  [[nodiscard]] bool isWithin(std::int64_t low, std::int64_t high) const {
    return low <= first && first + size - 1 <= high;
  }
  /// No task id holds `#`.
  [[nodiscard]] std::string key() const { return fmt::format("#{}+{}", first, size); }
};

std::int64_t lastUnsatisfied(const Job& job, std::int64_t upTo) {
  const auto next = job.satisfiedNumbers.upper_bound(upTo);
  if (next == job.satisfiedNumbers.begin()) return upTo;
  const auto [first, last] = *std::prev(next);
  return last < upTo ? upTo : first - 1;
}

void satisfyNumber(Job& job, std::int64_t number) {
  if (lastUnsatisfied(job, number) != number) return;
  auto& runs = job.satisfiedNumbers;
  std::int64_t last = number;
  if (const auto following = runs.extract(number + 1)) last = following.mapped();
  const auto next = runs.upper_bound(number);
  if (next != runs.begin() && std::prev(next)->second == number - 1) {
    std::prev(next)->second = last;
  } else {
    runs.emplace(number, last);
  }
}

std::optional<std::string> nextDependency(Task& task) {
  const Job& job = *task.job;
  const auto& [ids, ranges] = task.spec.details->dependencies;
  for (; task.dependenciesMet < ids.size(); ++task.dependenciesMet) {
    const std::string& id = ids[task.dependenciesMet];
    if (!job.satisfiedIds.contains(id)) return id;
  }
  for (; task.dependenciesMet < ids.size() + ranges.size(); ++task.dependenciesMet) {
    const Range& range = ranges[task.dependenciesMet - ids.size()];
    Block block{lastUnsatisfied(job, range.last)};
    if (block.first < range.first) continue;
    while (block.doubled().isWithin(range.first, range.last)) block = block.doubled();
    return block.key();
  }
  return std::nullopt;
}

void takeDependents(Job& job, const std::string& key, std::vector<Task*>& taken) {
  const auto [first, last] = job.dependents.equal_range(key);
  for (auto entry = first; entry != last; ++entry) taken.push_back(entry->second);
  job.dependents.erase(first, last);
}

}  // namespace

bool blockOnNextDependency(Task& task) {
  std::optional<std::string> key = nextDependency(task);
  if (key) task.blockedOn = task.job->dependents.emplace(std::move(*key), &task);
  return key.has_value();
}

void noteSatisfied(Job& job, const std::string& taskId) {
  job.satisfiedIds.insert(taskId);
  if (const auto number = parseNumber<int>(taskId)) satisfyNumber(job, *number);
}

std::vector<Task*> satisfyDependents(const Task& task) {
  Job& job = *task.job;
  std::vector<Task*> dependents;
  if (!job.spec.usesDependencies) return dependents;
  noteSatisfied(job, task.spec.id);
  takeDependents(job, task.spec.id, dependents);
  if (const auto number = parseNumber<int>(task.spec.id); number && !job.dependents.empty()) {
    const auto [first, last] = *std::prev(job.satisfiedNumbers.upper_bound(*number));
    for (Block block{*number}; block.isWithin(first, last); block = block.doubled()) {
      takeDependents(job, block.key(), dependents);
    }
  }
  std::erase_if(dependents, [](Task* dependent) { return blockOnNextDependency(*dependent); });
  // The order in which they came to wait is not stored.
  std::ranges::sort(dependents, {}, &Task::serial);
  return dependents;
}

std::vector<Dependency> unmetDependencies(const Task& task, std::size_t most) {
  const Job& job = *task.job;
  const auto& [ids, ranges] = task.spec.details->dependencies;
  std::vector<Dependency> unmet;
  for (std::size_t next = task.dependenciesMet;
       next < ids.size() + ranges.size() && unmet.size() < most; ++next) {
    if (next < ids.size()) {
      if (!job.satisfiedIds.contains(ids[next])) unmet.emplace_back(ids[next]);
      continue;
    }
    const Range& range = ranges[next - ids.size()];
    for (std::int64_t number = lastUnsatisfied(job, range.last);
         number >= range.first && unmet.size() < most; number = lastUnsatisfied(job, number - 1)) {
      unmet.emplace_back(number);
    }
  }
  return unmet;
}

}  // namespace batchite::scheduler
