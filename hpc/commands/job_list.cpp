#include "hpc/commands/job_list.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <numeric>
#include <utility>

#include <fmt/format.h>

#include "hpc/batch/dependencies.hpp"
#include "hpc/batch/orders.hpp"
#include "hpc/refusal.hpp"
#include "hpc/syntax/times.hpp"

namespace batchite::hpc {
namespace {

/// The name and the code of each `JobState`, in its order.
constexpr auto slurmStates =
    std::to_array<std::pair<const char*, const char*>>({{"PENDING", "PD"},
                                                        {"RUNNING", "R"},
                                                        {"COMPLETING", "CG"},
                                                        {"COMPLETED", "CD"},
                                                        {"FAILED", "F"},
                                                        {"CANCELLED", "CA"},
                                                        {"TIMEOUT", "TO"}});
/// Slurm has these too, but no job here is ever in one.
constexpr std::string_view otherSlurmStates =
    "boot_fail bf configuring cf deadline dl node_fail nf out_of_memory oom "
    "preempted pr requeued rq resizing rs revoked rv special_exit se stopped st suspended s";

std::set<JobState> parseStates(std::string_view list) {
  std::set<JobState> states;
  for (const std::string& word : split(list, ",")) {
    bool known = isOneOf(lower(word), otherSlurmStates);
    for (std::size_t number = 0; number < slurmStates.size(); ++number) {
      const auto& [name, code] = slurmStates[number];
      if (equalNoCase(word, name) || equalNoCase(word, code) || equalNoCase(word, "all")) {
        known = true;
        states.insert(static_cast<JobState>(number));
      }
    }
    if (!known) throw Refusal("Invalid job state specified: " + word);
  }
  return states;
}

bool listAllows(const Words& list, const std::string& value) {
  return list.empty() || std::ranges::find(list, value) != list.end();
}

std::vector<Job> candidateJobs(BatchClient& client, const JobFilter& filter,
                               std::vector<int>& unknownIds) {
  if (filter.ids.empty()) {
    const bool onlyLive =
        filter.states && filter.states->upper_bound(JobState::completing) == filter.states->end();
    return onlyLive ? listLiveJobs(client) : listJobs(client);
  }
  std::map<int, Job> found;
  for (const JobId& id : filter.ids) {
    if (found.contains(id.number)) continue;
    if (const auto job = findOwner(client, id.number)) {
      found.emplace(job->id, *job);
    } else {
      unknownIds.push_back(id.number);
    }
  }
  std::vector<Job> jobs;
  jobs.reserve(found.size());
  for (auto& [id, job] : found) jobs.push_back(std::move(job));
  return jobs;
}

std::string reasonForWait(const ListedJob& listed, const Element& element, DependencyJudge& judge,
                          Time now) {
  const Job& job = listed.job;
  if (job.description.held) return "JobHeldUser";
  if (beginsLater(job.description, now)) return "BeginTime";
  if (!job.disabled && element.added) return listed.atLimit ? "JobArrayTaskLimit" : "Resources";
  if (job.description.dependency.empty()) return "None";
  const auto index = job.description.gradual ? std::optional(element.index) : std::nullopt;
  return judge.judge(job, index) == Readiness::never ? "DependencyNeverSatisfied" : "Dependency";
}

/// After a jump of the clock, a job's supervisor may take a second to notice its limit by itself.
void hurryOverdue(BatchClient& client, const ListedJob& listed) {
  const int minutes = listed.job.description.minutes;
  for (const Element& element : listed.elements) {
    if (minutes != noTimeLimit && element.state == JobState::running && element.start &&
        *element.start + std::chrono::minutes(minutes) <= client.now()) {
      ringBell(client, listed.job, element);
    }
  }
}

}  // namespace

std::string stateName(JobState state) {
  return slurmStates.at(static_cast<std::size_t>(state)).first;
}

std::string stateCode(JobState state) {
  return slurmStates.at(static_cast<std::size_t>(state)).second;
}

std::set<JobState> liveStates() {
  return {JobState::pending, JobState::running, JobState::completing};
}

std::string orNull(const std::string& text) {
  return text.empty() ? "(null)" : text;
}

std::string timeOrUnknown(std::optional<Time> time) {
  return time ? formatLocalTime(*time) : "Unknown";
}

JobFilter::JobFilter(const Arguments& arguments) {
  for (const auto& [name, value, origin] : arguments.options) {
    if (name == "name" || name == "jobname") names = split(value, ",");
    if (name == "partition") partitions = split(value, ",");
    if (name == "user") users = split(value, ",");
    if (name == "me") users = {userName()};
    if (name == "account" || name == "accounts") accounts = split(value, ",");
    if (name == "state" || name == "states") states = parseStates(value);
  }
}

void JobFilter::addIds(std::string_view list, std::string_view refusal) {
  for (const std::string& text : splitBracketed(list)) {
    std::string_view step = text;
    auto id = parseJobId(takePart(step, "."));
    if (id) id->step = step == "batch" ? batchStep : parseCount(step);
    // PBS's ids end in the server's name.
    const bool plain = text.find('.') == std::string::npos || step == clusterName;
    if (!id || !(plain || id->step)) throw Refusal(std::string(refusal) + text);
    ids.push_back(std::move(*id));
  }
}

JobSelection selectJobs(BatchClient& client, const JobFilter& filter) {
  JobSelection selection;
  for (const Job& job : candidateJobs(client, filter, selection.unknownIds)) {
    const JobDescription& about = job.description;
    if (!listAllows(filter.names, about.name) || !listAllows(filter.partitions, about.partition) ||
        !listAllows(filter.users, about.user) || !listAllows(filter.accounts, about.account)) {
      continue;
    }
    ListedJob listed{job, listElements(client, job)};
    hurryOverdue(client, listed);
    const int limit = about.elements().limit;
    listed.atLimit =
        limit > 0 && std::ranges::count_if(listed.elements, &Element::underWay) >= limit;
    const auto unfinished = [&] {
      return std::ranges::count(listed.elements, false, &Element::finished);
    };
    const auto allUnfinished = unfinished();
    std::erase_if(listed.elements, [&](const Element& element) {
      const auto meansIt = [&](const JobId& id) { return names(id, job, element); };
      return (filter.states && !filter.states->contains(element.state)) ||
             (!filter.ids.empty() && std::ranges::none_of(filter.ids, meansIt));
    });
    listed.whole = unfinished() == allUnfinished;
    if (!listed.elements.empty()) selection.jobs.push_back(std::move(listed));
  }
  return selection;
}

std::string JobLine::id() const {
  if (index.empty()) return std::to_string(job.id);
  return fmt::format("{}_{}", job.id, gathered ? '[' + index + ']' : index);
}

Duration JobLine::elapsed(Time now) const {
  // Slurm keeps whole seconds, and so does `now`.
  using std::chrono::seconds;
  if (!element.start) return {};
  return std::max(floor<seconds>(element.end.value_or(now)) - floor<seconds>(*element.start),
                  seconds(0));
}

std::int64_t JobLine::cpus() const {
  const JobDescription& about = job.description;
  if (!element.start) return about.cpuCount();
  const std::vector<int> shares = about.cpusOnNodes();
  return std::accumulate(shares.begin(), shares.end(), std::int64_t{0});
}

std::string JobLine::nodes(BatchClient& client) const {
  return joined(nodesOf(client, job, element), ",");
}

std::vector<JobLine> linesOf(BatchClient& client, const std::vector<ListedJob>& jobs, bool gather) {
  const std::vector<Job> noOthers;  // Only `singleton` needs them, and it can always be met.
  DependencyJudge judge(client, noOthers);
  std::vector<JobLine> lines;
  for (const ListedJob& listed : jobs) {
    const Job& job = listed.job;
    std::string waitsFor;
    const auto lineFor = [&](const Element& element) {
      JobLine line{job, element, job.isArray() ? std::to_string(element.index) : ""};
      if (element.state == JobState::pending) {
        if (waitsFor.empty() || job.description.gradual)
          waitsFor = reasonForWait(listed, element, judge, client.now());
        line.reason = waitsFor;
      }
      if (element.state == JobState::failed) line.reason = "NonZeroExitCode";
      if (element.state == JobState::timeout) line.reason = "TimeLimit";
      return line;
    };
    std::map<JobState, std::pair<Element, std::vector<int>>> unstarted;
    for (const Element& element : listed.elements) {
      if (gather && job.isArray() && !element.start) {
        unstarted.try_emplace(element.state, element, std::vector<int>())
            .first->second.second.push_back(element.index);
      } else {
        lines.push_back(lineFor(element));
      }
    }
    for (const auto& [state, group] : unstarted) {
      JobLine& line = lines.emplace_back(lineFor(group.first));
      line.index = formatArraySpec({group.second, job.description.elements().limit});
      line.gathered = true;
    }
  }
  return lines;
}

}  // namespace batchite::hpc
