#include "hpc/commands/job_changes.hpp"

#include <algorithm>
#include <chrono>
#include <ranges>
#include <string>
#include <thread>
#include <utility>

#include <fmt/format.h>
#include <nlohmann/json.hpp>

#include "api/partitions/cluster_commands.hpp"
#include "hpc/batch/alarms.hpp"
#include "hpc/batch/catch_up.hpp"
#include "hpc/batch/dependencies.hpp"
#include "hpc/batch/orders.hpp"
#include "hpc/batch/pools.hpp"
#include "hpc/batch/tasks.hpp"
#include "hpc/refusal.hpp"

namespace batchite::hpc {
namespace {

/// Settings that decide a job's place in Slurm's queue, or its mail.
constexpr std::string_view inertJobKeys = "nice priority mailtype mailuser wckey";

[[noreturn]] void refuseFor(std::string_view reason, int id) {
  throw PlainRefusal(fmt::format("{} for job {}", reason, id));
}

std::vector<ListedJob> liveJobsNamed(BatchClient& client, const Words& lists) {
  JobFilter filter;
  for (const std::string& list : lists) filter.addIds(list, "Invalid job id specified for job ");
  if (filter.ids.empty()) throw Refusal("No job identification provided");
  auto [jobs, unknownIds] = selectJobs(client, filter);
  if (!unknownIds.empty()) refuseFor("Invalid job id specified", unknownIds.front());
  if (jobs.empty()) refuseFor("Invalid job id specified", filter.ids.front().number);
  for (const ListedJob& listed : jobs) {
    if (std::ranges::all_of(listed.elements, &Element::finished))
      refuseFor("Job has already finished", listed.job.id);
  }
  return std::move(jobs);
}

void requireWhole(const std::vector<ListedJob>& jobs, std::string_view what) {
  if (!std::ranges::all_of(jobs, &ListedJob::whole))
    throw Refusal(fmt::format("An array is {} as a whole", what));
}

/// Gives one `Key=Value` of `scontrol update` its meaning for one job.
class JobUpdate {
 public:
  JobUpdate(BatchClient& client, const ListedJob& listed, std::string word)
      : client_(client), listed_(listed), word_(std::move(word)) {
    std::string_view value = word_;
    key_ = lower(takePart(value, "="));
    value_ = value;
  }

  /// False if it has no effect here.
  bool apply(JobDescription& job) const {
    if (key_ == "jobname" || key_ == "name") {
      job.name = value_;
    } else if (key_ == "comment") {
      job.comment = value_;
    } else if (key_ == "account") {
      job.account = value_;
    } else if (key_ == "qos") {
      job.qos = value_;
    } else if (key_ == "requeue") {
      job.noRequeue = valid(parseCount(value_, 1)) == 0;
    } else if (key_ == "timelimit" || key_ == "timelimit+" || key_ == "timelimit-") {
      job.minutes = minutes(job);
    } else if (key_ == "arraytaskthrottle" && !job.array.empty()) {
      job.array =
          formatArraySpec({job.elements().indices, valid(parseCount(value_, maxArraySize))});
    } else if (key_ == "dependency") {
      job.dependency = dependency();
    } else if (key_ == "starttime" || key_ == "eligibletime") {
      requirePending();
      const Time begin = valid(parseStartTime(value_, client_.now()));
      job.begin = begin > client_.now() ? formatTime(begin) : "";
    } else if (!isOneOf(key_, inertJobKeys)) {
      throw PlainRefusal(
          fmt::format("Update of this parameter is not supported: {}\nRequest aborted", word_));
    }
    return !isOneOf(key_, inertJobKeys);
  }

 private:
  template <class Value>
  [[nodiscard]] Value valid(std::optional<Value> value) const {
    if (!value) throw Refusal("Invalid input: " + word_);
    return *value;
  }

  void requirePending() const {
    if (std::ranges::find(listed_.elements, JobState::pending, &Element::state) ==
        listed_.elements.end()) {
      refuseFor("Job is no longer pending execution", listed_.job.id);
    }
  }

  [[nodiscard]] std::string dependency() const {
    requirePending();
    if (value_.empty() || value_ == "0") return "";
    checkDependencies(client_, value_);
    for (const Dependency& one : valid(parseDependencies(value_)).list) {
      if (one.job.number == listed_.job.id) refuseFor("Circular job dependency", listed_.job.id);
    }
    return value_;
  }

  /// `30`, `+30` and `-30`, whose sign may also stand before the `=`.
  [[nodiscard]] int minutes(const JobDescription& job) const {
    const std::string text = key_.substr(std::string_view("timelimit").size()) + value_;
    const int sign = text.starts_with('+') ? 1 : text.starts_with('-') ? -1 : 0;
    const int given = valid(parseTimeLimit(text.substr(sign != 0 ? 1 : 0)));
    const int limit = sign != 0 ? job.minutes + sign * given : given;
    const std::vector<Pool> pools = listPools(client_);
    const Pool* pool = findPool(pools, job.partition);
    const int most = pool != nullptr ? pool->partition.maxMinutes : noTimeLimit;
    if ((sign != 0 && (job.minutes == noTimeLimit || limit <= 0)) ||
        (most != noTimeLimit && (limit == noTimeLimit || limit > most))) {
      refuseFor("Requested time limit is invalid (missing or exceeds some limit)", listed_.job.id);
    }
    return limit;
  }

  BatchClient& client_;
  const ListedJob& listed_;
  std::string word_;
  std::string key_;
  std::string value_;
};

/// Makes Batch follow a description that has changed.
void followUpdate(BatchClient& client, const Job& before) {
  const Job job = getJob(client, before.id).value_or(before);
  const JobDescription& was = before.description;
  const JobDescription& is = job.description;
  if (is.begin != was.begin) {
    clearAlarm(client, was, job.id);
    setAlarm(client, is, job.id);
  }
  if (is.begin != was.begin || is.dependency != was.dependency) {
    if (is.startsHeld()) disableJob(client, job.id);
    watchUpstream(client, is);
  }
  if (is.minutes != was.minutes) applyTimeLimit(client, job);
  if (is.array != was.array) {
    const int limit = is.elements().limit;
    const Json change{{"maxParallelTasks", limit > 0 ? limit * is.batchTasks() : -1}};
    sendIfLive(client, {"PATCH", jobPath(job.id), change.dump()});
  }
}

bool isJobKey(std::string_view word) {
  return isOneOf(lower(takePart(word, "=")), "job jobid");
}

}  // namespace

void cancelAndWait(BatchClient& client, const std::vector<ListedJob>& jobs) {
  std::vector<std::pair<const Job*, int>> ending;
  // The latest go first, so that none starts because another has ended.
  for (const auto& listed : std::views::reverse(jobs)) {
    if (listed.whole) clearAlarm(client, listed.job.description, listed.job.id);
    for (const int index : cancelElements(client, listed.job, listed.elements, listed.whole))
      ending.emplace_back(&listed.job, index);
  }
  // Inside a job, do not wait: the job might be waiting for its own end, which would only delay it.
  if (!ending.empty() && environmentOfAncestor(api::runTaskCommand)) ending.clear();
  const auto patience = std::chrono::steady_clock::now() + std::chrono::seconds(1);
  for (const auto& [job, index] : ending) {
    while (std::chrono::steady_clock::now() < patience &&
           !getElement(client, *job, index).finished())
      std::this_thread::sleep_for(std::chrono::milliseconds(20));
  }
  catchUp(client);
}

void holdJobs(const Words& lists, bool held) {
  BatchClient client;
  const std::vector<ListedJob> jobs = liveJobsNamed(client, lists);
  requireWhole(jobs, "held and released");
  for (const ListedJob& listed : jobs) setHeld(client, listed.job.id, held);
  catchUp(client);
}

void requeueJobs(const Words& lists, bool held) {
  BatchClient client;
  const std::vector<ListedJob> jobs = liveJobsNamed(client, lists);
  if (held) requireWhole(jobs, "held and released");
  for (const ListedJob& listed : jobs) {
    const JobDescription& about = listed.job.description;
    if (about.submitter == Submitter::srun)
      refuseFor("Only batch jobs are accepted or processed", listed.job.id);
    if (about.noRequeue) refuseFor("Requested operation is presently disabled", listed.job.id);
    if (std::ranges::none_of(listed.elements, &Element::underWay))
      refuseFor("Job is pending execution", listed.job.id);
  }
  for (const ListedJob& listed : jobs) {
    if (held) setHeld(client, listed.job.id, true);
    requeueElements(client, listed.job, listed.elements);
  }
  catchUp(client);
}

bool namesJob(const Words& settings) {
  return std::ranges::any_of(settings, isJobKey);
}

void updateJobs(const Voice& voice, const Words& settings) {
  Words changes = settings;
  auto key = std::ranges::find_if(changes, isJobKey);
  std::string_view attached = *key;
  takePart(attached, "=");
  const bool apart = key->find('=') == std::string::npos && key + 1 != changes.end();
  const std::string ids = apart ? key[1] : std::string(attached);
  changes.erase(key, key + (apart ? 2 : 1));
  if (changes.empty()) throw PlainRefusal("No changes specified");

  BatchClient client;
  const std::vector<ListedJob> jobs = liveJobsNamed(client, {ids});
  requireWhole(jobs, "updated");
  for (const ListedJob& listed : jobs) {
    JobDescription trial = listed.job.description;
    for (const std::string& word : changes) {
      if (!JobUpdate(client, listed, word).apply(trial)) voice.warn(noEffect({}, word));
    }
  }
  for (const ListedJob& listed : jobs) {
    amendJob(client, listed.job.id, [&](Job& job) {
      for (const std::string& word : changes)
        JobUpdate(client, listed, word).apply(job.description);
      job.description.untouched = job.description.untouched && job.disabled;
    });
    followUpdate(client, listed.job);
  }
  catchUp(client);
}

}  // namespace batchite::hpc
