#include "scheduler/why/blockage.hpp"

#include <algorithm>
#include <variant>
#include <vector>

namespace batchite::scheduler::why {

std::string idOf(const Dependency& dependency) {
  const auto* id = std::get_if<std::string_view>(&dependency);
  return id != nullptr ? std::string(*id) : std::to_string(std::get<std::int64_t>(dependency));
}

const Task* BlockageTracer::find(const Dependency& dependency) {
  if (const auto found = job_.tasks.find(idOf(dependency)); found != job_.tasks.end()) {
    return &found->second;
  }
  const auto* number = std::get_if<std::int64_t>(&dependency);
  if (number == nullptr) return nullptr;
  if (!byNumber_) {
    byNumber_.emplace();
    for (const auto& [id, task] : job_.tasks) {
      if (const auto spelt = parseNumber<int>(id)) byNumber_->emplace(*spelt, &task);
    }
  }
  const auto padded = byNumber_->find(*number);
  return padded != byNumber_->end() ? padded->second : nullptr;
}

Blockage BlockageTracer::trace(const Task& blocked) {
  struct Step {
    const Task* task;
    std::vector<Dependency> unmet;
    std::size_t next = 0;
    std::optional<Blockage> found;
  };
  // Not by recursion: a chain can be as long as the job.
  std::vector<Step> path;
  const auto enter = [&](const Task& task) {
    // If there are more unmet dependencies than tasks in the job, one is missing, so that many are
    // enough.
    const std::size_t most = std::clamp<std::size_t>(lookupsLeft_, 1, job_.tasks.size() + 1);
    path.push_back({&task, unmetDependencies(task, most)});
    lookupsLeft_ -= std::min(lookupsLeft_, path.back().unmet.size());
  };
  if (traced_.try_emplace(&blocked).second) enter(blocked);

  while (!path.empty()) {
    Step& step = path.back();
    if (step.next == step.unmet.size() ||
        (step.found && step.found->code != Cause::dependencyPending)) {
      traced_.at(step.task) = step.found;
      path.pop_back();
      continue;
    }
    const Task* other = find(step.unmet[step.next]);
    Blockage found{Cause::dependencyPending, step.task, step.unmet[step.next], other};
    if (other == nullptr) {
      found.code = Cause::dependencyMissing;
    } else if (other->life.state == TaskState::completed) {
      found.code = Cause::dependencyFailed;
    } else if (other->wait == Wait::dependency) {
      const auto [entry, isNew] = traced_.try_emplace(other);
      if (isNew) {
        enter(*other);
        continue;
      }
      found.code = Cause::dependencyCircular;
      found = entry->second.value_or(found);
    }
    if (!step.found || found.code != Cause::dependencyPending) step.found = found;
    ++step.next;
  }
  return traced_.at(&blocked).value();
}

}  // namespace batchite::scheduler::why
