#include "hpc/batch/dependencies.hpp"

#include <algorithm>
#include <span>

#include <fmt/format.h>
#include <fmt/ranges.h>

#include "hpc/refusal.hpp"

namespace batchite::hpc {
namespace {

using Kind = Dependency::Kind;

Readiness readinessAfter(const Dependency& dependency, const Job& job,
                         std::span<const Element> elements) {
  bool allStarted = true;
  bool allFinished = true;
  bool anyFailed = false;
  for (const Element& element : elements) {
    if (!names(dependency.job, job, element)) continue;
    allStarted = allStarted && element.state != JobState::pending;
    allFinished = allFinished && element.finished();
    anyFailed = anyFailed || (element.finished() && element.state != JobState::completed);
  }
  const bool needsSuccess = dependency.kind == Kind::afterOk || dependency.kind == Kind::afterCorr;
  if (needsSuccess && anyFailed) return Readiness::never;
  if (!(dependency.kind == Kind::after ? allStarted : allFinished)) return Readiness::later;
  return dependency.kind == Kind::afterNotOk && !anyFailed ? Readiness::never : Readiness::now;
}

}  // namespace

DependencyJudge::Upstream& DependencyJudge::upstream(int id) {
  const auto [entry, added] = upstream_.try_emplace(id);
  if (added) {
    const auto live = std::ranges::lower_bound(liveJobs_, id, {}, &Job::id);
    entry->second.job = live != liveJobs_.end() && live->id == id ? *live : findOwner(client_, id);
  }
  return entry->second;
}

std::vector<Element>& DependencyJudge::elementsOf(Upstream& upstream) {
  if (!upstream.elements) upstream.elements = listElements(client_, *upstream.job);
  return *upstream.elements;
}

void DependencyJudge::assume(int id, int index, JobState state) {
  if (!upstream(id).job) return;
  for (Element& element : elementsOf(upstream(id))) {
    if (element.index == index) element.state = state;
  }
}

Readiness DependencyJudge::judge(const Dependency& dependency, std::optional<int> index) {
  Upstream* found = &upstream(dependency.job.number);
  if (found->job) found = &upstream(found->job->id);
  if (!found->job) return Readiness::never;
  const Job& job = *found->job;
  if (!job.ended && job.description.endsAtOnce() && dependency.kind != Kind::after)
    return Readiness::later;
  std::span<const Element> elements = elementsOf(*found);
  if (dependency.kind == Kind::afterCorr && index && job.isArray()) {
    const auto same = std::ranges::equal_range(elements, *index, {}, &Element::index);
    if (!same.empty()) elements = same;
  }
  return readinessAfter(dependency, job, elements);
}

Readiness DependencyJudge::judgeSingleton(const Job& job) {
  const bool waits = std::ranges::any_of(liveJobs_, [&](const Job& other) {
    return other.id < job.id && other.description.name == job.description.name &&
           other.description.user == job.description.user &&
           judge({Kind::afterAny, {.number = other.id}}, std::nullopt) == Readiness::later;
  });
  return waits ? Readiness::later : Readiness::now;
}

Readiness DependencyJudge::judge(const Job& job, std::optional<int> index) {
  const auto [list, anyOne] =
      parseDependencies(job.description.dependency).value_or(Dependencies{});
  Readiness all = anyOne && !list.empty() ? Readiness::never : Readiness::now;
  for (const Dependency& dependency : list) {
    const Readiness one =
        dependency.kind == Kind::singleton ? judgeSingleton(job) : judge(dependency, index);
    all = anyOne ? std::max(all, one) : std::min(all, one);
  }
  return beginsLater(job.description, client_.now()) ? std::min(all, Readiness::later) : all;
}

void checkDependencies(BatchClient& client, const std::string& text, const std::string& origin) {
  constexpr const char* problem = "Job dependency problem";
  const auto dependencies = parseDependencies(text);
  if (!dependencies) throw Rejection("cannot read " + text, problem, origin);
  for (const auto& [kind, id] : dependencies->list) {
    if (kind == Kind::singleton) continue;
    const std::optional<Job> job = findOwner(client, id.number);
    const bool exists =
        job && (id.indices.empty() ||
                (job->isArray() && job->id == id.number &&
                 std::ranges::includes(job->description.elements().indices, id.indices)));
    if (!exists) {
      throw Rejection(fmt::format("there is no job {}{}{}", id.number,
                                  id.indices.empty() ? "" : "_", fmt::join(id.indices, ",")),
                      problem, origin);
    }
  }
}

bool beginsLater(const JobDescription& job, Time now) {
  return parseTime(job.begin).value_or(now) > now;
}

void watchUpstream(BatchClient& client, const JobDescription& job) {
  const Dependencies dependencies = parseDependencies(job.dependency).value_or(Dependencies{});
  for (const auto& [kind, id] : dependencies.list) {
    const auto owner = kind != Kind::singleton ? findOwner(client, id.number) : std::nullopt;
    if (!owner || owner->description.watched) continue;
    const bool onElement = kind == Kind::afterCorr || !id.indices.empty() || id.number != owner->id;
    if (kind == Kind::after || onElement)
      amendJob(client, owner->id, [](Job& upstream) { upstream.description.watched = true; });
  }
}

}  // namespace batchite::hpc
