#include "hpc/batch/dependencies.hpp"

#include <algorithm>

namespace batchite::hpc {

const DependencyJudge::Upstream& DependencyJudge::upstream(int id) {
  const auto [entry, added] = upstream_.try_emplace(id);
  Upstream& found = entry->second;
  if (added) found.job = findOwner(client_, id);
  if (added && found.job) found.elements = listElements(client_, *found.job);
  return found;
}

Readiness DependencyJudge::judge(const Dependency& dependency) {
  const auto& [job, elements] = upstream(dependency.job.number);
  if (!job) return Readiness::never;
  bool allStarted = true;
  bool allFinished = true;
  bool anyFailed = false;
  for (const Element& element : elements) {
    if (!names(dependency.job, *job, element)) continue;
    allStarted = allStarted && element.state != JobState::pending;
    allFinished = allFinished && element.finished();
    anyFailed = anyFailed || (element.finished() && element.state != JobState::completed);
  }
  using Kind = Dependency::Kind;
  if (dependency.kind == Kind::afterOk && anyFailed) return Readiness::never;
  if (!(dependency.kind == Kind::after ? allStarted : allFinished)) return Readiness::later;
  return dependency.kind == Kind::afterNotOk && !anyFailed ? Readiness::never : Readiness::now;
}

Readiness DependencyJudge::judgeSingleton(const Job& job) {
  const bool waits = std::ranges::any_of(liveJobs_, [&](const Job& other) {
    return other.id < job.id && other.description.name == job.description.name &&
           other.description.user == job.description.user &&
           !std::ranges::all_of(upstream(other.id).elements, &Element::finished);
  });
  return waits ? Readiness::later : Readiness::now;
}

Readiness DependencyJudge::judge(const Job& job) {
  const auto [list, anyOne] =
      parseDependencies(job.description.dependency).value_or(Dependencies{});
  Readiness all = anyOne && !list.empty() ? Readiness::never : Readiness::now;
  for (const Dependency& dependency : list) {
    const Readiness one =
        dependency.kind == Dependency::Kind::singleton ? judgeSingleton(job) : judge(dependency);
    all = anyOne ? std::max(all, one) : std::min(all, one);
  }
  return all;
}

}  // namespace batchite::hpc
